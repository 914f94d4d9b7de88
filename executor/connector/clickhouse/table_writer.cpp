#include "executor/connector/clickhouse/table_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir::clickhouse {
namespace {

constexpr size_t most_insert_bytes = size_t{16} << 20U;

/// The server would store a value outside these as another.
std::optional<std::pair<int64_t, int64_t>> range_of(const TableColumn& column) {
  using std::chrono::sys_days, std::chrono::year;
  const std::string type = column.bare_type();
  if (!type.starts_with("Date")) return std::nullopt;
  const bool is_wide = type != "Date" && type != "DateTime";
  const int64_t unit = type.starts_with("DateTime") ? micros_per_day : 1;
  const auto start_of = [unit](int number) { return sys_days{year{number} / 1 / 1}.time_since_epoch().count() * unit; };
  return std::pair{start_of(is_wide ? 1900 : 1970), start_of(is_wide ? 2300 : 2106) - 1};
}

/// Returns the field of a line of TabSeparated.
std::string_view field_of(std::string_view line, size_t column) {
  for (; column > 0; --column) line.remove_prefix(line.find('\t') + 1);
  return line.substr(0, line.find('\t'));
}

}  // namespace

TableWriter::TableWriter(Session& session, const TableLayout& layout, const SinkDefinition& sink)
    : session_(session),
      layout_(layout),
      sink_(sink),
      key_(sink, {}),
      writer_(sink.shape.schema, {}),
      users_columns_(layout.users_columns()) {
  for (const Field& column : sink.shape.schema)
    ranges_.push_back(range_of(columns_.emplace_back(*layout.find(column.name))));
  for (const auto& [name, type] : own_columns) columns_.push_back(*layout.find(name));
}

/// A column of another zone would take text to be of that zone, so it gets seconds since 1970.
void TableWriter::append_time(std::string& out, int64_t micros, size_t column) const {
  const std::string& type = columns_[column].type;
  const bool is_time = ranges_[column].has_value();
  const bool has_fraction = !is_time || type.find("DateTime64") != std::string::npos;
  if (!is_time || type.find("'UTC'") != std::string::npos) {
    append_sql_timestamp(out, LocalTime{Duration{micros}},
                         !has_fraction                                   ? 0
                         : sink_.shape.schema[column].type.precision > 3 ? 6
                                                                         : 3);
  } else {
    has_fraction ? append_decimal(out, micros, 6) : append_decimal(out, micros / 1'000'000, 0);
  }
}

void TableWriter::check_range(int64_t value, size_t column) const {
  if (!ranges_[column] || (value >= ranges_[column]->first && value <= ranges_[column]->second)) return;
  throw layout_.misfit(fmt::format("its column {} is {}, which cannot hold {}", shown(columns_[column].name),
                                   columns_[column].type, to_text(value, sink_.shape.schema[column].type)),
                       "make the column a String, or leave such rows out of the view");
}

void TableWriter::append_value(std::string& out, const Batch& batch, Row row, size_t column) const {
  const SqlType& type = sink_.shape.schema[column].type;
  const Column& values = *batch.columns[sink_.shape.offsets[column]];
  if (type.is_temporal() && !values.is_null(row)) check_range(values.values<int64_t>()[row], column);
  if (values.is_null(row)) {
    if (!columns_[column].is_nullable()) throw layout_.misfit_for_null(columns_[column].name);
    out += "\\N";
  } else if (type.is(TypeKind::boolean)) {
    out += values.is_true(row) ? '1' : '0';
  } else if (type.is(TypeKind::timestamp)) {
    append_time(out, values.values<int64_t>()[row], column);
  } else if (type.is_floating() && !std::isfinite(values.values<double>()[row])) {
    out += std::isnan(values.values<double>()[row]) ? "nan" : values.values<double>()[row] > 0 ? "inf" : "-inf";
  } else {
    std::string text;
    writer_.append_value(text, batch, row, column);
    append_escaped(out, text);
  }
}

void TableWriter::add(const Batch& batch, Row row, const std::string& key_suffix, uint64_t version, bool is_deleted) {
  Waiting waiting;
  try {
    for (size_t column = 0; column < sink_.shape.schema.size(); ++column) {
      append_value(waiting.line, batch, row, column);
      waiting.line += '\t';
    }
  } catch (const Obstacle&) {
    // A row that the table cannot hold was never stored, so there is nothing to delete.
    if (!is_deleted) throw;
    return;
  }
  key_.append(waiting.key, batch, row);
  append_escaped(waiting.line, waiting.key += key_suffix);
  fmt::format_to(std::back_inserter(waiting.line), "\t{}\t{}", version, is_deleted ? 1 : 0);
  waiting_bytes_ += waiting_.emplace_back(std::move(waiting)).line.size();
  if (waiting_bytes_ >= most_insert_bytes) flush();
}

/// Narrows a read to little more than these rows, by the columns of the sorting key whose values are simple to spell.
std::string TableWriter::condition_for(std::span<const Waiting> rows) const {
  constexpr size_t most_bytes = size_t{100} << 10U;
  std::string condition;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const TableColumn& stored = columns_[column];
    const bool is_number = stored.type.starts_with("Int");
    const bool is_text = stored.bare_type() == "String" || stored.type == "DateTime('UTC')";
    const bool is_key = stored.name == "_key" || std::ranges::count(sink_.key, column) > 0;
    if (!is_key || !layout_.is_sorted_by(stored.name) || stored.is_nullable() || (!is_number && !is_text)) continue;
    std::set<std::string> values;
    for (const Waiting& row : rows)
      values.insert(fmt::format("{0}{1}{0}", is_number ? "" : "'", field_of(row.line, column)));
    const std::string test = fmt::format(" AND {} IN ({})", identifier(stored.name),
                                         joined(std::vector(values.begin(), values.end()), ", "));
    if (condition.size() + test.size() <= most_bytes) condition += test;
  }
  return condition;
}

/// Returns what the table has in the user's columns, for the keys of the waiting rows and perhaps some others.
std::map<std::string, std::string> TableWriter::users_values() const {
  constexpr size_t rows_a_read = 1000;
  std::map<std::string, std::string> values;
  for (size_t first = 0; !users_columns_.empty() && first < waiting_.size(); first += rows_a_read) {
    const auto rows = std::span(waiting_).subspan(first, std::min(rows_a_read, waiting_.size() - first));
    std::set<std::string_view> wanted;
    for (const Waiting& row : rows) wanted.insert(row.key);
    TableReader(session_, layout_, sink_)
        .read(sink_.shape.schema, users_columns_, condition_for(rows),
              [&](const StoredRow& row, std::string_view copied) {
                if (wanted.contains(row.key)) values[row.key] = copied;
              });
  }
  return values;
}

/// A new version replaces the whole row, so it must carry the values of the user's columns along.
void TableWriter::flush() {
  const std::map<std::string, std::string> kept = users_values();
  std::vector<std::string> plain;
  std::vector<std::string> with_users_values;
  for (Waiting& row : std::exchange(waiting_, {})) {
    const auto found = kept.find(row.key);
    found == kept.end() ? plain.push_back(std::move(row.line))
                        : with_users_values.push_back(row.line + '\t' + found->second);
  }
  waiting_bytes_ = 0;
  insert(columns_, plain);
  std::vector<TableColumn> all = columns_;
  all.insert(all.end(), users_columns_.begin(), users_columns_.end());
  insert(all, with_users_values);
}

void TableWriter::insert(std::span<const TableColumn> columns, std::span<const std::string> lines) {
  if (lines.empty()) return;
  std::vector<std::string> names;
  for (const TableColumn& column : columns) names.push_back(identifier(column.name));
  try {
    session_.execute(fmt::format("INSERT INTO {} ({}) FORMAT TabSeparated\n{}\n", identifier(layout_.name()),
                                 joined(names, ", "), joined(lines, "\n")));
  } catch (const TooManyPartitions&) {
    if (lines.size() == 1) throw;
    insert(columns, lines.first(lines.size() / 2));
    insert(columns, lines.subspan(lines.size() / 2));
  }
}

bool TableWriter::sweep(const RowVisit& rows, const std::string& stored_suffix, uint64_t version) {
  // A deleted version needs the row's whole sorting key, so it is a copy of the row.
  std::vector<TableColumn> columns = users_columns_;
  columns.insert(columns.end(), columns_.begin(), columns_.end());
  std::vector<std::string> lines;
  size_t bytes = 0;
  bool has_deleted = false;
  const auto visit = [&](StoredRow row, std::string_view copied) {
    row.key = without_suffix(row.key, stored_suffix);
    if (!rows.visit(row)) return;
    has_deleted = true;
    bytes += lines.emplace_back(fmt::format("{}\t{}\t1", copied, version)).size();
    if (bytes < most_insert_bytes) return;
    insert(columns, std::exchange(lines, {}));
    bytes = 0;
  };
  TableReader(session_, layout_, sink_).read(rows.columns, std::span(columns).first(columns.size() - 2), "", visit);
  insert(columns, lines);
  return has_deleted;
}

}  // namespace weir::clickhouse
