#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// How a block of a file is packed. `deflate` has no header, and `framed_lz4` has Hadoop's.
enum class Codec : uint8_t { none, snappy, gzip, deflate, zstd, lz4, framed_lz4, brotli };

/// For a block whose size is known. Throws `BrokenBytes` unless it fills `plain` exactly.
void unpack_block(Codec codec, std::string_view packed, std::span<char> plain);

/// For `none`, `snappy`, `deflate` and `zstd`. Throws `BrokenBytes` as soon as it comes to over `most` bytes.
std::string unpacked_block(Codec codec, std::string_view packed, size_t most);

/// Takes any codec but `framed_lz4` and `brotli`. Blocks of gzip or zstd can be joined into one file.
std::string packed_block(Codec codec, std::string_view plain);

uint32_t crc_of(std::string_view bytes);

}  // namespace weir
