#include "parser/value/json_printer.h"

#include <fmt/format.h>

#include <algorithm>

namespace weir {

void append_json_string(std::string& out, std::string_view text) {
  const auto needs_escape = [](char c) { return c == '"' || c == '\\' || static_cast<uint8_t>(c) < 0x20; };
  out += '"';
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out.append(text.substr(0, plain));
    if (plain == text.size()) break;
    const size_t named = std::string_view("\"\\\n\r\t").find(text[plain]);
    if (named == std::string_view::npos) {
      out += fmt::format("\\u{:04x}", static_cast<int>(text[plain]));
    } else {
      (out += '\\') += std::string_view("\"\\nrt")[named];
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void JsonPrinter::append(std::string& out, std::string_view value, const SqlType& type) const {
  if (type.is(TypeKind::string)) return append_json_string(out, value);
  if (type.is(TypeKind::json)) return void(out += value);
  NestedCursor in(value);
  append_elements(out, in, type);
}

void JsonPrinter::append_next(std::string& out, NestedCursor& in, const SqlType& type) const {
  if (!in.is_there()) return void(out += "null");
  if (type.is_collection()) return append_elements(out, in, type);
  if (!type.is(TypeKind::row))
    return with_storage(type.storage(), [&]<class T>(T) { append(out, in.take<T>(type), type); });
  out += '{';
  for (const Field& field : type.fields) {
    append_json_string(out += &field == type.fields.data() ? "" : ",", field.name);
    append_next(out += ':', in, field.type);
  }
  out += '}';
}

void JsonPrinter::append_elements(std::string& out, NestedCursor& in, const SqlType& type) const {
  const bool is_map = type.is(TypeKind::map);
  out += is_map ? '{' : '[';
  for (const char* comma = ""; in.has_next(); comma = ",") {
    out += comma;
    if (is_map) {
      if (!in.is_there()) throw DamagedRecord();
      const size_t key = out.size();
      append_next(out, in, type.key_type());
      if (out[key] != '"') out.insert(key, 1, '"') += '"';
      out += ':';
    }
    append_next(out, in, is_map ? type.value_type() : *type.element);
  }
  out += is_map ? '}' : ']';
}

}  // namespace weir
