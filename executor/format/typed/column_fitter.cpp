#include "executor/format/typed/column_fitter.h"

#include <fmt/format.h>

#include "executor/column/ranges.h"
#include "executor/format/field_index.h"
#include "executor/format/format.h"
#include "executor/format/json/json_row_reader.h"
#include "executor/format/row_writer.h"
#include "executor/format/typed/typed_file.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

/// Whether every value of `from` is one of `to`, and is stored alike.
bool holds_all_of(const SqlType& to, const SqlType& from) {
  if (from.is_integer() && to.is_integer()) return from.kind <= to.kind;
  if (from.is(TypeKind::real) && to.is_floating()) return true;
  return from == to || (from.kind == to.kind && !from.is_nested() && from.precision <= to.precision &&
                        from.scale == to.scale && from.storage() == to.storage());
}

/// Null unless all values convert with no rounding, other than that of a timestamp's digits.
ColumnPtr converted_at_once(const ColumnPtr& column, const SqlType& from, const SqlType& to) {
  if (holds_all_of(to, from)) return column;
  const auto is_narrow = [](const SqlType& type) { return type.is_numeric() && type.storage() == Storage::int64; };
  const bool are_times = from.is(TypeKind::timestamp) && to.is(TypeKind::timestamp);
  const bool are_like_numbers = is_narrow(from) && is_narrow(to) && from.scale == to.scale;
  if (!are_times && !are_like_numbers) return nullptr;
  const auto* values = column->values<int64_t>();
  const Rows rows = all_rows(column->size());
  if (!are_times)
    return std::ranges::all_of(rows, [&, range = ExactRange(to)](Row row) { return range.holds(values[row]); })
               ? column
               : nullptr;
  Column cut(Storage::int64, column->size());
  cut.copy_from(*column, rows);
  for (int64_t& micros : std::span(cut.values<int64_t>(), rows.size()))
    micros = micros_of(truncated(instant_at(micros), to.precision));
  return share(std::move(cut));
}

/// For each field of `declared`, the one of `found` that names it best.
std::vector<std::optional<size_t>> matched_fields(const Schema& declared, const Schema& found) {
  const FieldIndex by_name(declared);
  std::vector<std::optional<size_t>> matches(declared.size());
  for (size_t i = 0; i < found.size(); ++i) {
    const std::optional<size_t> field = by_name.find(found[i].name);
    if (field && (!matches[*field] || found[i].name == declared[*field].name)) matches[*field] = i;
  }
  return matches;
}

}  // namespace

ColumnFitter::ColumnFitter(const Schema& columns, const InputSchema& schema)
    : schema_(schema),
      found_leaves_(leaves_of(columns)),
      wanted_(found_leaves_.size()),
      sources_(schema.leaves.size()) {
  std::vector<std::optional<size_t>> matches = matched_fields(schema.fields, columns);
  if (schema.ends_with_op && !matches.back() && !find_field(schema.fields, deleted_field))
    matches.back() = find_field(columns, deleted_field);
  if (!columns.empty() && std::ranges::none_of(matches, [](const auto& match) { return match.has_value(); })) {
    const std::string advice = suggestion(columns[0].name, names_of(schema.fields));
    throw BrokenBytes(fmt::format("has none of the columns; its first is {}{}{}", shown(columns[0].name),
                                  advice.empty() ? "" : ": ", advice));
  }
  const std::vector<size_t> firsts = offsets_of(columns);
  for (size_t field = 0; field < matches.size(); ++field) {
    const auto first = schema.wanted.begin() + static_cast<ptrdiff_t>(offsets_[field]);
    const std::optional<size_t> column = matches[field];
    if (!column || std::count(first, first + static_cast<ptrdiff_t>(leaf_count(schema.fields[field].type)), true) == 0)
      continue;
    const bool is_op = schema.ends_with_op && field + 1 == matches.size();
    Link& link = links_.emplace_back(Link{field, !is_op && schema.rules.null_values.empty()});
    parts_.emplace_back(
        link_leaves(schema.fields[field].type, offsets_[field], columns[*column], firsts[*column], link),
        firsts[*column]);
    parts_.back().first.name = schema.fields[field].name;
  }
}

/// Marks the leaves of `found` that are needed, and returns it with only those.
Field ColumnFitter::link_leaves(const SqlType& declared, size_t leaf, const Field& found, size_t source, Link& link) {
  if (!declared.is(TypeKind::row) || !found.type.is(TypeKind::row)) {
    const bool are_leaves = !declared.is(TypeKind::row) && !found.type.is(TypeKind::row);
    link.is_by_leaves = link.is_by_leaves && are_leaves;
    if (are_leaves) sources_[leaf] = source;
    std::fill_n(wanted_.begin() + static_cast<ptrdiff_t>(source), leaf_count(found.type), true);
    return found;
  }
  sources_[leaf] = source;
  wanted_[source] = true;
  const std::vector<std::optional<size_t>> matches = matched_fields(declared.fields, found.type.fields);
  const std::vector<size_t> leaves = offsets_of(declared.fields);
  const std::vector<size_t> sources = offsets_of(found.type.fields);
  std::map<size_t, Field> read;
  for (size_t i = 0; i < matches.size(); ++i) {
    const SqlType& type = declared.fields[i].type;
    if (const std::optional<size_t> match = matches[i];
        match && (schema_.wanted[leaf + 1 + leaves[i]] || type.is(TypeKind::row)))
      read[*match] =
          link_leaves(type, leaf + 1 + leaves[i], found.type.fields[*match], source + 1 + sources[*match], link);
  }
  Field part{found.name, {TypeKind::row}};
  for (auto& [place, field] : read) part.type.fields.push_back(std::move(field));
  return part;
}

std::vector<ValueRange> ColumnFitter::ranges() const {
  std::vector<ValueRange> ranges;
  for (const auto& [leaf, least, most] : schema_.ranges) {
    const std::optional<size_t> source = sources_[leaf];
    if (source && holds_all_of(schema_.leaves[leaf].type, found_leaves_[*source].type))
      ranges.push_back({*source, least, most});
  }
  return ranges;
}

bool ColumnFitter::pass_on(const Link& link, const Batch& rows, Batch& fitted) const {
  const size_t end = offsets_[link.field] + leaf_count(schema_.fields[link.field].type);
  for (size_t leaf = offsets_[link.field]; link.is_by_leaves && leaf < end; ++leaf) {
    const std::optional<size_t> source = sources_[leaf];
    if (!source || !schema_.wanted[leaf]) continue;
    fitted.columns[leaf] =
        converted_at_once(rows.columns[*source], found_leaves_[*source].type, schema_.leaves[leaf].type);
    if (!fitted.columns[leaf]) return false;
  }
  return link.is_by_leaves;
}

DecodedRows ColumnFitter::read_as_json(const std::vector<const Link*>& links, const Batch& rows) const {
  InputSchema schema = schema_;
  schema.wanted.assign(schema.wanted.size(), false);
  schema.skip_bad_rows = true;
  Schema parts;
  Batch found{rows.size};
  for (const Link* link : links) {
    const auto& [part, first] = parts_[static_cast<size_t>(link - links_.data())];
    parts.push_back(part);
    for (size_t leaf = first, count = leaf_count(parts); found.columns.size() < count; ++leaf) {
      if (wanted_[leaf]) found.columns.push_back(rows.columns[leaf]);
    }
    const auto own = static_cast<ptrdiff_t>(offsets_[link->field]);
    std::copy_n(schema_.wanted.begin() + own, leaf_count(schema.fields[link->field].type), schema.wanted.begin() + own);
  }
  const RowWriter writer(parts, schema.zone);
  RowBuilder builder(schema);
  JsonRowReader reader(builder);
  std::string text;
  for (const Row row : rows.rows()) {
    writer.append_json(text.erase(), found, row);
    const size_t line = rows.stamp.ordinal + row + 1;
    const std::optional<JsonRowReader::Fault> fault = reader.read(text);
    fault ? builder.reject({line, text}, fault->message) : builder.accept({line, ""});
  }
  return builder.finish();
}

DecodedRows ColumnFitter::fit(const Batch& rows) const {
  DecodedBatch fitted{{rows.size, std::vector<ColumnPtr>(schema_.leaves.size())}, {}, rows.stamp.ordinal};
  std::vector<const Link*> others;
  for (const Link& link : links_) {
    if (!pass_on(link, rows, fitted.batch)) others.push_back(&link);
  }
  DecodedRows result = others.empty() ? DecodedRows{} : read_as_json(others, rows);
  if (!others.empty() && result.batches.empty()) return result;
  for (DecodedBatch& read : std::exchange(result.batches, {})) {
    std::vector<Row> kept(read.origins.size());
    std::ranges::transform(read.origins, kept.begin(), [&rows](RowOrigin origin) {
      return static_cast<Row>(origin.line - rows.stamp.ordinal - 1);
    });
    fitted.keep(kept);
    for (size_t leaf = 0; leaf < schema_.leaves.size(); ++leaf) {
      if (!read.batch.columns[leaf]) read.batch.columns[leaf] = fitted.batch.columns[leaf];
    }
    fitted = std::move(read);
  }
  for (size_t leaf = 0; leaf < schema_.leaves.size(); ++leaf) {
    ColumnPtr& column = fitted.batch.columns[leaf];
    if (schema_.wanted[leaf] && !column) column = null_column(schema_.leaves[leaf].type.storage(), fitted.batch.size);
  }
  result.batches.push_back(std::move(fitted));
  return result;
}

}  // namespace weir
