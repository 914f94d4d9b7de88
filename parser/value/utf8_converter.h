#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weir {

/// Turns text of one encoding into UTF-8, with `iconv`. For one thread.
class Utf8Converter {
 public:
  static bool knows(const std::string& encoding);

  /// Throws `std::invalid_argument` for an encoding that is not known.
  explicit Utf8Converter(const std::string& encoding);

  /// Converts the whole characters at the start of `text`, appends them to `out`, and removes them from `text`. Returns
  /// false if it stops at bytes that are invalid in the encoding.
  bool convert(std::string_view& text, std::string& out);

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace weir
