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

  /// Moves the whole characters of `text` to the end of `out`. Returns false if it stops at bytes that are none.
  bool convert(std::string_view& text, std::string& out);

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace weir
