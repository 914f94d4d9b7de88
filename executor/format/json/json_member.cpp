#include "executor/format/json/json_member.h"

#include <simdjson.h>

#include "executor/format/format.h"

namespace weir {

std::optional<std::string_view> array_member(std::string_view object, std::string_view name) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  simdjson::ondemand::array array;
  std::string_view text;
  const bool failed = parser.iterate(object.data(), object.size(), object.size() + text_padding).get(document) != 0 ||
                      document.find_field(name).get_array().get(array) != 0 || array.raw_json().get(text) != 0;
  return failed ? std::nullopt : std::optional{text.substr(0, text.rfind(']') + 1)};
}

}  // namespace weir
