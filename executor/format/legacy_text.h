#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parser/value/utf8_converter.h"

namespace weir {

/// Reads rows that are not UTF-8 as Windows-1252, which is what spreadsheets save. For one thread.
class LegacyText {
 public:
  static constexpr std::string_view notice =
      "some rows are not UTF-8, and were read as Windows-1252; if their letters look wrong, set 'encoding'";
  static constexpr std::string_view refusal = "the text is not valid UTF-8; set 'encoding', such as to 'windows-1252'";

  /// Not if some of it is UTF-8, since it is then damaged or in a third encoding.
  bool can_read(std::string_view row);

  /// Of part of such a row. Valid until the next call.
  std::string_view to_utf8(std::string_view text);

 private:
  bool convert(std::string_view text);

  std::optional<Utf8Converter> converter_;
  std::string buffer_;
};

}  // namespace weir
