#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// Reads a number of bytes such as `4096`, `64 kb`, `1.5G` or `512 MiB`. As in Flink, the units are powers of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

/// Spells a size in the largest unit that is exact, such as `512 MiB`.
std::string size_text(uint64_t bytes);

}  // namespace weir
