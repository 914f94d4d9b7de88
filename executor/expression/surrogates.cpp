#include "executor/expression/surrogates.h"

#include <charconv>

namespace weir {
namespace {

enum class Half : uint8_t { none, high, low };

Half half_at(std::string_view json, size_t at) {
  if (at + 6 > json.size() || json.substr(at, 2) != "\\u") return Half::none;
  uint32_t code = 0;
  std::from_chars(json.data() + at + 2, json.data() + at + 6, code, 16);
  return code >= 0xD800 && code < 0xDC00 ? Half::high : code >= 0xDC00 && code < 0xE000 ? Half::low : Half::none;
}

}  // namespace

std::optional<std::string> with_whole_surrogates(std::string_view json) {
  std::optional<std::string> mended;
  for (size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    const Half half = half_at(json, at);
    if (half == Half::high && half_at(json, at + 6) == Half::low) {
      at += 6;
    } else if (half != Half::none) {
      if (!mended) mended = json;
      mended->replace(at + 2, 4, "fffd");
    }
  }
  return mended;
}

}  // namespace weir
