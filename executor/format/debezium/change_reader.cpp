#include "executor/format/debezium/change_reader.h"

#include <fmt/format.h>

#include "executor/expression/characters.h"
#include "executor/expression/json_scan.h"
#include "executor/format/format.h"
#include "parser/value/json_printer.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

/// PostgreSQL does not log a large value that an update leaves as it is, and Debezium sends this in its place.
constexpr std::string_view unavailable_value = R"("__debezium_unavailable_value")";

bool is_unavailable(std::string_view value) {
  return value.starts_with('[') ? value.substr(1).starts_with(unavailable_value) : value == unavailable_value;
}

}  // namespace

ChangeReader::ChangeReader(RowBuilder& rows)
    : rows_(rows), schema_(rows.schema()), by_name_(schema_.fields), reader_(rows) {}

std::vector<std::string_view> ChangeReader::values_in(std::string_view row) {
  std::vector<std::string_view> values(schema_.fields.size());
  std::string buffer;
  for (const auto& [key, value] : splitter_.split(row.starts_with('{') ? row : "")) {
    if (const auto field = by_name_.find(unquoted_json(key, buffer)); field && value != "null") values[*field] = value;
  }
  return values;
}

/// The other columns of a deleted row are often made up, so only its key is read.
std::string ChangeReader::deletion_of(const std::vector<std::string_view>& values) const {
  std::string row = R"({"_op":"delete")";
  for (const size_t field : schema_.key_fields) {
    if (values[field].empty()) continue;
    append_json_string(row += ',', schema_.fields[field].name);
    (row += ':') += values[field];
  }
  return row += '}';
}

std::string ChangeReader::with_unchanged_values(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> old = values_in(before);
  const std::vector<std::string_view> present = values_in(after);
  std::string row;
  for (size_t field = 0; field < present.size(); ++field) {
    const std::string_view value = is_unavailable(present[field]) ? old[field] : present[field];
    if (is_unavailable(present[field]) && (value.empty() || is_unavailable(value)))
      throw Fault{
          fmt::format("the event lacks the unchanged value of {}; in PostgreSQL, give its table REPLICA IDENTITY FULL",
                      shown(schema_.fields[field].name))};
    append_json_string(row += row.empty() ? '{' : ',', schema_.fields[field].name);
    (row += ':') += value.empty() ? "null" : value;
  }
  return row += '}';
}

void ChangeReader::add_row(RowOrigin event, std::string_view object) {
  if (std::optional<Fault> fault = reader_.read(object)) throw Fault{std::move(fault->message)};
  rows_.accept(event);
}

void ChangeReader::read_event(RowOrigin event) {
  if (!is_valid_utf8(event.text)) throw Fault{std::string(not_utf8)};
  if (scan_value(event.text.begin(), event.text.end(), schema_.limits.json_nesting) != event.text.end())
    throw Fault{"the event is not valid JSON, or is nested deeper than --max-json-nesting allows"};
  const std::string_view payload = connect_.unwrapped(event.text);
  // A tombstone follows a delete, and says no more than that did.
  if (payload == "null") return;
  std::string_view op;
  std::string_view before;
  std::string_view after;
  for (const auto& [key, value] : splitter_.split(payload)) {
    if (key == R"("op")") op = value;
    if (key == R"("before")") before = value;
    if (key == R"("after")") after = value;
  }
  if (op == R"("m")") return;
  if (op == R"("t")") return add_row(event, fmt::format(R"({{"_op":"{}"}})", truncate_op));
  if (op == R"("d")") return add_row(event, deletion_of(values_in(before)));
  if (op != R"("c")" && op != R"("r")" && op != R"("u")")
    throw Fault{
        R"(this is not one of Debezium's events, since its "op" is not c, r, u, d or t; for flattened rows, use the format 'json')"};
  if (!after.starts_with('{')) throw Fault{R"(the event has no object under "after")"};

  add_row(event, after.find(unavailable_value) == std::string_view::npos
                     ? after
                     : std::string_view(with_unchanged_values(before, after)));
  if (!before.starts_with('{')) return;
  const std::vector<std::string_view> old = values_in(before);
  const std::vector<std::string_view> present = values_in(after);
  if (std::ranges::any_of(schema_.key_fields,
                          [&](size_t field) { return !old[field].empty() && old[field] != present[field]; }))
    add_row(event, deletion_of(old));
}

void ChangeReader::read(RowOrigin event) try { read_event(event); } catch (Fault& fault) {
  rows_.reject(event, std::move(fault.message));
}

}  // namespace weir
