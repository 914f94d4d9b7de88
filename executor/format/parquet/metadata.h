#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "executor/format/typed/codecs.h"
#include "executor/format/typed/meanings.h"

namespace weir::parquet {

// The structures that describe a Parquet file, as far as Weir uses them. The enumerations have the format's own
// numbers.

inline constexpr std::string_view magic = "PAR1";

enum class Physical : uint8_t { boolean, int32, int64, int96, float32, float64, bytes, fixed };
enum class Repetition : uint8_t { required, optional, repeated };
enum class PageKind : uint8_t { data, index, dictionary, data_v2 };
enum class PageEncoding : uint8_t {
  plain,
  plain_dictionary = 2,
  rle,
  bit_packed,
  delta,
  delta_lengths,
  delta_strings,
  dictionary,
  byte_streams
};

/// What a column's logical type says beyond its `Meaning`.
enum class Annotation : uint8_t { none, text, map, list, integer, null, float16, interval };

/// A column or a group. The schema is a list of these, each before its children.
struct SchemaElement {
  std::string name;
  /// Nothing for a group.
  std::optional<Physical> physical{};
  Repetition repetition = Repetition::optional;
  size_t children = 0;
  /// The size of a `fixed` value, in bytes.
  size_t width = 0;
  Annotation annotation = Annotation::none;
  Meaning meaning{};
  /// For an integer.
  int bits = 0;
  bool is_signed = true;
};

/// One column of one row group.
struct Chunk {
  Codec codec = Codec::none;
  uint64_t values = 0;
  uint64_t offset = 0;
  uint64_t packed_size = 0;
  uint64_t plain_size = 0;
  /// The least and the greatest value, in the plain encoding but with no size before a string.
  std::optional<std::string> least{};
  std::optional<std::string> most{};
  /// Only for writing.
  uint64_t nulls = 0;
};

struct RowGroup {
  uint64_t rows = 0;
  std::vector<Chunk> chunks{};
};

struct Footer {
  std::vector<SchemaElement> schema;
  std::vector<RowGroup> groups{};
};

struct PageHeader {
  PageKind kind = PageKind::data;
  size_t plain_size = 0;
  size_t packed_size = 0;
  /// The number of values, with NULLs.
  size_t values = 0;
  PageEncoding encoding = PageEncoding::plain;
  std::optional<uint32_t> checksum{};
  /// For version 2, whose levels are never packed.
  size_t repetition_bytes = 0;
  size_t definition_bytes = 0;
  bool is_packed = true;
  /// For version 1.
  PageEncoding definition_encoding = PageEncoding::rle;
  PageEncoding repetition_encoding = PageEncoding::rle;
};

/// This and `take_page_header` throw `BrokenBytes`.
Footer read_footer(std::string_view bytes);
/// Takes a header off the front of `bytes`. Returns nothing if they end too soon.
std::optional<PageHeader> take_page_header(std::string_view& bytes);

std::string footer_bytes(const Footer& footer);
/// For a data page of version 1.
std::string page_header_bytes(const PageHeader& header);

/// Each codec stands at the number that Parquet gives it. Weir has no LZO.
inline constexpr std::array<std::optional<Codec>, 8> codecs{Codec::none,   Codec::snappy,     Codec::gzip, std::nullopt,
                                                            Codec::brotli, Codec::framed_lz4, Codec::zstd, Codec::lz4};

}  // namespace weir::parquet
