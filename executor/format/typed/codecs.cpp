#include "executor/format/typed/codecs.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "executor/column/bytes.h"
#include "executor/format/typed/typed_file.h"

namespace weir {
namespace {

std::optional<size_t> unpack_zstd(std::string_view packed, std::span<char> space) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const size_t size = ZSTD_decompressDCtx(context.get(), space.data(), space.size(), packed.data(), packed.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
  if (ZSTD_isError(size) != 0) throw damaged("a block of zstd cannot be unpacked");
  return size;
}

/// For gzip, deflate and zstd. Returns the unpacked size, or nothing if `space` is too small.
std::optional<size_t> unpack_into(Codec codec, std::string_view packed, std::span<char> space) {
  if (codec == Codec::zstd) return unpack_zstd(packed, space);
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> context(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto unpack = codec == Codec::gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex;
  size_t size = 0;
  // Members of gzip can be joined, and some writers leave a checksum after deflate.
  do {
    size_t used = 0;
    size_t made = 0;
    const libdeflate_result result =
        unpack(context.get(), packed.data(), packed.size(), space.data() + size, space.size() - size, &used, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (result != LIBDEFLATE_SUCCESS) throw damaged("a block of gzip or deflate cannot be unpacked");
    packed.remove_prefix(used);
    size += made;
  } while (codec == Codec::gzip && !packed.empty());
  return size;
}

bool unpack_lz4(std::string_view packed, std::span<char> plain) {
  return LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                             static_cast<int>(plain.size())) == std::ssize(plain);
}

/// Each frame starts with its two sizes.
bool unpack_framed_lz4(std::string_view packed, std::span<char> plain) {
  while (packed.size() >= 8) {
    const size_t plain_size = __builtin_bswap32(load<uint32_t>(packed.data()));
    const size_t packed_size = __builtin_bswap32(load<uint32_t>(packed.data() + 4));
    if (plain_size > plain.size() || packed_size > packed.size() - 8 ||
        !unpack_lz4(packed.substr(8, packed_size), plain.first(plain_size)))
      return false;
    packed.remove_prefix(8 + packed_size);
    plain = plain.subspan(plain_size);
  }
  return packed.empty() && plain.empty();
}

bool try_to_unpack(Codec codec, std::string_view packed, std::span<char> plain) {
  size_t size = plain.size();
  switch (codec) {
    case Codec::none:
      return packed.size() == plain.size() && packed.copy(plain.data(), size) == size;
    case Codec::snappy:
      return snappy::GetUncompressedLength(packed.data(), packed.size(), &size) && size == plain.size() &&
             snappy::RawUncompress(packed.data(), packed.size(), plain.data());
    // Old writers of Parquet disagree about whether this codec has frames.
    case Codec::framed_lz4:
      return unpack_framed_lz4(packed, plain) || unpack_lz4(packed, plain);
    case Codec::lz4:
      return unpack_lz4(packed, plain);
    case Codec::brotli:
      return BrotliDecoderDecompress(packed.size(), reinterpret_cast<const uint8_t*>(packed.data()), &size,
                                     reinterpret_cast<uint8_t*>(plain.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
             size == plain.size();
    default:
      return unpack_into(codec, packed, plain) == size;
  }
}

std::string deflated(Codec codec, std::string_view plain) {
  constexpr int usual_level = 6;
  thread_local const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> context(
      libdeflate_alloc_compressor(usual_level), libdeflate_free_compressor);
  const auto pack = codec == Codec::gzip ? libdeflate_gzip_compress : libdeflate_deflate_compress;
  std::string packed(libdeflate_gzip_compress_bound(context.get(), plain.size()), '\0');
  packed.resize(pack(context.get(), plain.data(), plain.size(), packed.data(), packed.size()));
  return packed;
}

}  // namespace

void unpack_block(Codec codec, std::string_view packed, std::span<char> plain) {
  if (!plain.empty() && !try_to_unpack(codec, packed, plain))
    throw damaged("a block cannot be unpacked to the size that it claims");
}

std::string unpacked_block(Codec codec, std::string_view packed, size_t most) {
  const auto check = [most](size_t size) {
    if (size > most) throw too_large("a block", most, "--max-body-size");
  };
  std::string plain;
  if (size_t size = packed.size(); codec == Codec::none || codec == Codec::snappy) {
    if (codec == Codec::snappy && !snappy::IsValidCompressedBuffer(packed.data(), packed.size()))
      throw damaged("a block of snappy cannot be unpacked");
    if (codec == Codec::snappy) snappy::GetUncompressedLength(packed.data(), packed.size(), &size);
    check(size);
    plain.resize(size);
    unpack_block(codec, packed, plain);
    return plain;
  }
  for (size_t space = 6 * packed.size() + 64;; space *= 4) {
    plain.assign(std::min(space, most), '\0');
    if (const std::optional<size_t> size = unpack_into(codec, packed, plain)) {
      plain.resize(*size);
      return plain;
    }
    check(space + 1);
  }
}

std::string packed_block(Codec codec, std::string_view plain) {
  std::string packed;
  if (codec == Codec::snappy) {
    snappy::Compress(plain.data(), plain.size(), &packed);
  } else if (codec == Codec::zstd) {
    packed.resize(ZSTD_compressBound(plain.size()));
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT));
  } else if (const auto size = static_cast<int>(plain.size()); codec == Codec::lz4) {
    packed.resize(static_cast<size_t>(LZ4_compressBound(size)));
    packed.resize(
        static_cast<size_t>(LZ4_compress_default(plain.data(), packed.data(), size, static_cast<int>(packed.size()))));
  } else {
    packed = codec == Codec::none ? std::string(plain) : deflated(codec, plain);
  }
  return packed;
}

uint32_t crc_of(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace weir
