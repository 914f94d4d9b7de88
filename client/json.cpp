#include "client/json.h"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "client/json_reader.h"

namespace weir::client {
namespace {

void append(std::string& out, const Json& value) {
  using Kind = Json::Kind;
  if (value.kind < Kind::array) {
    out += value.is_null()              ? "null"
           : value.kind == Kind::string ? boost::json::serialize(boost::json::string_view(value.text))
                                        : value.text;
    return;
  }
  const bool is_object = value.kind == Kind::object;
  out += is_object ? '{' : '[';
  for (const Json& item : value.items) {
    if (&item != value.items.data()) out += ',';
    if (is_object) out += boost::json::serialize(boost::json::string_view(item.name)) + ':';
    append(out, item);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

Json Json::parse(std::string_view json) {
  JsonReader reader;
  reader.read(json);
  return reader.finish();
}

const Json& Json::operator[](std::string_view member) const {
  static const Json missing;
  const auto found = std::ranges::find(items, member, &Json::name);
  return found == items.end() ? missing : *found;
}

std::string Json::dump() const {
  std::string out;
  append(out, *this);
  return out;
}

std::optional<std::string> Json::plain() const {
  if (is_null()) return std::nullopt;
  return kind < Kind::array ? text : dump();
}

}  // namespace weir::client
