#include "executor/connector/postgres/table_writer.h"

#include <fmt/format.h>

#include "executor/connector/postgres/triggers.h"
#include "executor/expression/json_values.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::postgres {
namespace {

using CellTexts = std::vector<std::optional<std::string>>;

/// PostgreSQL spells JSON in its own way.
void make_comparable(std::optional<std::string>& cell, const SqlType& type) {
  if (std::string json; cell && oid_of(type) == jsonb_oid && append_canonical_json(json, *cell)) cell = std::move(json);
}

std::string key_among(const CellTexts& cells, const SinkDefinition& sink) {
  std::string key;
  for (const size_t column : sink.key) {
    const std::optional<std::string>& cell = cells[column];
    key += !cell                                                           ? "-"
           : *cell == "-0" && sink.shape.schema[column].type.is_floating() ? "1:0"
                                                                           : fmt::format("{}:{}", cell->size(), *cell);
  }
  return key;
}

/// The column as a value of the view's type, so that it is spelt as the view's would be.
std::string reading_sql(const RemoteTable& table, const Field& field) {
  const RemoteColumn* const column = table.column(field.name);
  if (column == nullptr) return "NULL";
  const bool is_text = type_for(column->type) == SqlType{TypeKind::string};
  return is_text ? quoted_name(column->name)
                 : fmt::format("{}::{}", quoted_name(column->name), spelling_of(field.type));
}

}  // namespace

void SpeltRows::operator()(const Batch& batch, Row row, StoredRow& spelt) const {
  spelt.cells.assign(values_.columns(), std::nullopt);
  for (size_t column = 0; column < values_.columns(); ++column) {
    if (!values_.is_null(batch, row, column)) values_.append_text(spelt.cells[column].emplace(), batch, row, column);
    make_comparable(spelt.cells[column], sink_.shape.schema[column].type);
  }
  spelt.key = key_among(spelt.cells, sink_);
}

void visit_rows(Connection& connection, const RemoteTable& table, const SinkDefinition& sink, const RowVisit& rows,
                bool deletes) {
  // The view's own columns come first, for the key and the time.
  Schema columns = sink.shape.schema;
  const size_t own = columns.size();
  columns.insert(columns.end(), rows.columns.begin(), rows.columns.end());
  const auto time = static_cast<size_t>(std::ranges::find(sink.shape.offsets, sink.time.value_or(SIZE_MAX)) -
                                        sink.shape.offsets.begin());
  std::string list;
  for (size_t i = 0; i < columns.size(); ++i)
    list +=
        (i >= own || i == time || std::ranges::count(sink.key, i) > 0 ? reading_sql(table, columns[i]) : "NULL") + ", ";
  connection.run(fmt::format("COPY (SELECT {}tableoid, ctid FROM {}) TO STDOUT", list, table.sql));

  const CopyStyle style;
  CopySplitter splitter(style);
  std::map<std::string, std::string> picked;
  size_t doomed = 0;
  while (const std::optional<std::string_view> line = connection.read_copy()) {
    const Cells& split = *splitter.split(without_line_end(*line));
    CellTexts cells(split.begin(), split.end());
    for (size_t i = 0; i < columns.size(); ++i) make_comparable(cells[i], columns[i].type);
    const std::optional<Instant> instant = time < own ? parse_timestamp(cells[time].value_or(""), {}) : std::nullopt;
    if (!rows.visit(
            {key_among(cells, sink), {cells.begin() + static_cast<ptrdiff_t>(own), cells.end() - 2}, instant}) ||
        !deletes)
      continue;
    ++doomed;
    std::string& places = picked[cells.end()[-2].value()];
    append_array_element(places += places.empty() ? '{' : ',', cells.back().value());
  }
  size_t deleted = 0;
  for (const auto& [part, places] : picked)
    deleted += connection
                   .run(fmt::format("DELETE FROM {} WHERE tableoid = $1 AND ctid = ANY ($2::tid[])", table.sql),
                        {part, places + '}'})
                   .changed_rows();
  if (deleted < doomed && has_triggers_or_rules(connection, table)) throw thwarted_by_trigger(table, "deletion");
}

TableWriter::TableWriter(Connection& connection, const RemoteTable& table, const SinkDefinition& sink,
                         std::string& only_row)
    : connection_(connection),
      table_(table),
      sink_(sink),
      only_row_(only_row),
      speller_(sink),
      has_triggers_(has_triggers_or_rules(connection, table)) {
  std::vector<std::string> arrays;
  std::vector<std::string> aliases;
  std::vector<std::string> settings;
  std::vector<std::string> equalities{"true"};
  for (size_t i = 0; i < sink.shape.schema.size(); ++i) {
    const Field& field = sink.shape.schema[i];
    const RemoteColumn& column = *table.column(field.name);
    names_.push_back(quoted_name(column.name));
    // With no modifier, a cast cuts nothing. A value that does not fit is then refused when it is stored.
    casts_.push_back(fmt::format("c.v{}::{}", i, column.bare_type));
    arrays.push_back(fmt::format("${}::text[]", i + 1));
    aliases.push_back(fmt::format("v{}", i));
    if (std::ranges::count(sink.key, i) > 0) continue;
    settings.push_back(fmt::format("{} = {}", names_[i], casts_[i]));
    // A number is the same with any trailing zeros. Other values are compared as text, because `json` has no equality.
    equalities.push_back(fmt::format("t.{0}{3} IS NOT DISTINCT FROM {1}::{2}{3}", names_[i], casts_[i], column.spelling,
                                     field.type.is_numeric() ? "" : "::text"));
  }
  changes_sql_ = fmt::format("unnest({}) AS c ({})", joined(arrays, ", "), joined(aliases, ", "));
  settings_sql_ = joined(settings, ", ");
  same_values_sql_ = joined(equalities, " AND ");
  insert_sql_ = fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM {}", table.sql,
                            joined(names_, ", "), joined(casts_, ", "), changes_sql_);
}

std::vector<std::string> TableWriter::arrays_of(std::span<const Values* const> rows) const {
  std::vector<std::string> arrays(names_.size());
  for (const Values* values : rows) {
    for (size_t i = 0; i < arrays.size(); ++i) {
      const std::optional<std::string>& value = (*values)[i];
      arrays[i] += arrays[i].empty() ? '{' : ',';
      value ? append_array_element(arrays[i], *value) : void(arrays[i] += "NULL");
    }
  }
  for (std::string& array : arrays) array += '}';
  return arrays;
}

/// An index finds equal values and NULLs, but not those that are not distinct.
std::string TableWriter::matching(std::span<const size_t> columns, bool has_nulls) const {
  std::vector<std::string> tests(columns.size());
  std::ranges::transform(columns, tests.begin(), [&](size_t i) {
    return has_nulls ? fmt::format("(t.{0} = {1} OR t.{0} IS NULL AND c.v{2} IS NULL)", names_[i], casts_[i], i)
                     : fmt::format("t.{} = {}", names_[i], casts_[i]);
  });
  return joined(tests, " AND ");
}

size_t TableWriter::count_found(const std::string& condition, const std::vector<std::string>& parameters) {
  const std::string sql = fmt::format("SELECT count(*) FROM {} WHERE EXISTS (SELECT FROM {} AS t WHERE {})",
                                      changes_sql_, table_.sql, condition);
  return static_cast<size_t>(connection_.run(sql, parameters).number(0, 0));
}

void TableWriter::append(const std::vector<std::string>& arrays, size_t rows) {
  const size_t before = has_triggers_ ? count_insertions(connection_, table_) : 0;
  if (connection_.run(insert_sql_, arrays).changed_rows() >= rows) return;
  if (!has_triggers_ || count_insertions(connection_, table_) < before + rows)
    throw thwarted_by_trigger(table_, "insertion");
}

void TableWriter::write_keyed(bool erases, bool has_nulls) {
  std::vector<const Values*> rows;
  for (const Change& change : changes_) {
    const bool has_null = std::ranges::any_of(sink_.key, [&change](size_t column) { return !change.values[column]; });
    if (change.is_erased == erases && has_null == has_nulls) rows.push_back(&change.values);
  }
  if (rows.empty()) return;
  const std::vector<std::string> arrays = arrays_of(rows);
  const std::string same_key = matching(sink_.key, has_nulls);
  if (erases) {
    connection_.run(fmt::format("DELETE FROM {} AS t USING {} WHERE {}", table_.sql, changes_sql_, same_key), arrays);
    if (has_triggers_ && count_found(same_key, arrays) > 0) throw thwarted_by_trigger(table_, "deletion");
    return;
  }
  if (sink_.key.empty()) return append(arrays, rows.size());
  const std::string update = settings_sql_.empty()
                                 ? ""
                                 : fmt::format("WITH updated AS (UPDATE {} AS t SET {} FROM {} WHERE {}) ", table_.sql,
                                               settings_sql_, changes_sql_, same_key);
  connection_.run(
      fmt::format("{}{} WHERE NOT EXISTS (SELECT FROM {} AS t WHERE {})", update, insert_sql_, table_.sql, same_key),
      arrays);
  // The rows are read back, because a trigger may rightly skip an update that changes nothing.
  if (has_triggers_ && count_found(same_key + " AND " + same_values_sql_, arrays) < rows.size())
    throw thwarted_by_trigger(table_, "insertion or update");
}

std::string TableWriter::matching_only_row(size_t parameter) const {
  return fmt::format("t.ctid = (SELECT ctid FROM {} AS t WHERE to_jsonb(t) @> ${}::jsonb LIMIT 1)", table_.sql,
                     parameter);
}

bool TableWriter::has_only_row() {
  return connection_.run(fmt::format("SELECT FROM {} AS t WHERE {}", table_.sql, matching_only_row(1)), {only_row_})
             .rows() > 0;
}

void TableWriter::erase_only_row() {
  if (only_row_.empty()) return;
  const Result deleted =
      connection_.run(fmt::format("DELETE FROM {} AS t WHERE {}", table_.sql, matching_only_row(1)), {only_row_});
  if (has_triggers_ && deleted.changed_rows() == 0 && has_only_row()) throw thwarted_by_trigger(table_, "deletion");
  only_row_.clear();
}

void TableWriter::write_only_row(const Values& values) {
  const std::vector<std::string> arrays = arrays_of(std::array{&values});
  const auto with_only_row = [&] {
    std::vector<std::string> parameters = arrays;
    parameters.push_back(only_row_);
    return parameters;
  };
  std::vector<std::string> members;
  members.reserve(names_.size());
  for (const Field& field : sink_.shape.schema) {
    const std::string& name = table_.column(field.name)->name;
    members.push_back(fmt::format("jsonb_build_object({}, t.{})", quoted_with('\'', name), quoted_name(name)));
  }
  const std::string own_values = joined(members, " || ");
  const std::string same_row = matching_only_row(arrays.size() + 1);
  bool is_there = false;
  if (!only_row_.empty()) {
    const Result updated = connection_.run(fmt::format("UPDATE {} AS t SET {} FROM {} WHERE {} RETURNING {}",
                                                       table_.sql, settings_sql_, changes_sql_, same_row, own_values),
                                           with_only_row());
    if (updated.rows() > 0) only_row_ = updated.text(0, 0);
    is_there = updated.rows() > 0 || (has_triggers_ && has_only_row());
  }
  if (!is_there) {
    const Result inserted =
        connection_.run(fmt::format("WITH t AS ({} RETURNING *) SELECT {} FROM t", insert_sql_, own_values), arrays);
    if (inserted.rows() == 0) throw thwarted_by_trigger(table_, "insertion");
    only_row_ = inserted.text(0, 0);
  }
  if (has_triggers_ && count_found(same_row + " AND " + same_values_sql_, with_only_row()) == 0)
    throw thwarted_by_trigger(table_, "insertion or update");
}

void TableWriter::flush() {
  if (sink_.shape.full_key().empty()) {
    for (const Change& change : changes_) change.is_erased ? erase_only_row() : write_only_row(change.values);
  } else {
    for (const bool erases : {true, false}) {
      for (const bool has_nulls : {false, true}) write_keyed(erases, has_nulls);
    }
  }
  changes_.clear();
  by_key_.clear();
  bytes_ = 0;
}

void TableWriter::add(const Batch& batch, Row row, bool is_erased) {
  if (is_erased && sink_.has_unkeyed_rows()) return;
  StoredRow spelt;
  speller_(batch, row, spelt);
  for (size_t i = 0; i < spelt.cells.size(); ++i) {
    const std::optional<std::string>& cell = spelt.cells[i];
    if (cell && cell->find('\0') != std::string::npos)
      throw Obstacle(fmt::format("a value of the column {} has a zero byte, which PostgreSQL cannot store",
                                 shown(sink_.shape.schema[i].name)),
                     "take it out in the view, with REPLACE");
    bytes_ += sizeof(cell) + (cell ? cell->size() : 0);
  }
  const size_t place =
      sink_.has_unkeyed_rows() ? changes_.size() : by_key_.try_emplace(spelt.key, changes_.size()).first->second;
  if (place == changes_.size()) changes_.emplace_back();
  changes_[place] = {std::move(spelt.cells), is_erased};
}

void TableWriter::apply(const ChangeSource& changes) {
  constexpr size_t most_bytes = size_t{4} << 20U;
  while (const ChangeSetPtr set = changes()) {
    for_each_change(*set, [this](const Batch& batch, Row row, bool is_erased) {
      add(batch, row, is_erased);
      if (bytes_ >= most_bytes) flush();
    });
  }
  flush();
}

}  // namespace weir::postgres
