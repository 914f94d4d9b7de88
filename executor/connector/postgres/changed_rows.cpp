#include "executor/connector/postgres/changed_rows.h"

#include <fmt/format.h>

#include "executor/column/row_op.h"
#include "parser/value/text.h"

namespace weir::postgres {

ChangedRows::ChangedRows(const FollowedColumns& columns, const RemoteTable& table, const StoredRows& stored,
                         KeyRisk risk)
    : columns_(columns),
      table_(table),
      stored_(stored),
      risk_(risk),
      rows_(std::in_place, columns.schema(), columns.fields()) {}

void ChangedRows::read_relation(FieldReader in) {
  if (in.number<Oid>() != table_.oid) return;
  in.text();
  in.text();
  in.number<char>();
  const Schema& input = columns_.schema().fields;
  std::vector<std::string_view> names(in.number<uint16_t>());
  for (std::string_view& name : names) {
    in.number<char>();
    name = in.text();
    in.bytes(2 * sizeof(Oid));
  }
  fields_.assign(names.size(), std::nullopt);
  for (size_t field = 0; field + 1 < input.size(); ++field) {
    const auto found = std::ranges::find(names, table_.column(input[field].name)->name);
    if (found == names.end())
      throw Obstacle(fmt::format("PostgreSQL's changes lack the column {}", shown(input[field].name)),
                     "set another 'slot.name' with ALTER TABLE, which copies the table afresh");
    fields_[static_cast<size_t>(found - names.begin())] = field;
  }
}

ChangedRows::Tuple ChangedRows::read_tuple(FieldReader& in) const {
  if (in.number<uint16_t>() != fields_.size()) throw protocol_violation("a change has other columns than its table");
  Tuple tuple{Values(columns_.fields().size() - 1), {}};
  for (const std::optional<size_t>& field : fields_) {
    const auto kind = in.number<char>();
    const std::optional<std::string_view> value = kind == 't' ? in.value() : std::nullopt;
    if (field) tuple.values[*field] = value;
    if (field && kind == 'u') tuple.left_out.push_back(*field);
  }
  return tuple;
}

std::string ChangedRows::key_text(const Values& values) const {
  if (risk_ == KeyRisk::merges) {
    if (std::optional<std::string> converted = columns_.key_of(values)) return std::move(*converted);
  }
  std::string key;
  for (const size_t field : columns_.key()) (key += values[field].value_or("")) += '\0';
  return key;
}

bool ChangedRows::has_more_than_key(const Values& values) const {
  return std::ranges::count_if(values, [](const auto& value) { return value.has_value(); }) >
         std::ssize(columns_.key());
}

std::optional<ChangedRows::Values> ChangedRows::stored_row(const KeyRows& rows, const Values& key) const {
  return rows.has_lost_stored || is_truncated_ ? std::nullopt : columns_.find(stored_, std::array{&key});
}

std::optional<ChangedRows::Values> ChangedRows::present_row(const Values& key) {
  const KeyRows& rows = recent_[key_text(key)];
  return rows.added.empty() ? stored_row(rows, key) : rows.added.back();
}

/// Returns false if the row that has those values cannot be found.
bool ChangedRows::fill_in(Tuple& row, const std::optional<Tuple>& old) {
  if (row.left_out.empty()) return true;
  const Values& key = old ? old->values : row.values;
  const bool has_all = std::ranges::all_of(row.left_out, [&key](size_t field) { return key[field].has_value(); });
  const std::optional<Values> before = has_all ? key : present_row(key);
  for (const size_t field : row.left_out) row.values[field] = before ? (*before)[field] : key[field];
  return before.has_value();
}

/// Throws if several rows were added under the key. Returns true if one was, and a stored row may be there beside it.
bool ChangedRows::may_repeat_stored_key(const KeyRows& rows) const {
  if (risk_ == KeyRisk::none || rows.added.empty()) return false;
  const Values& row = rows.added[0];
  if (std::ranges::any_of(columns_.key(), [&row](size_t field) { return !row[field]; })) return false;
  if (rows.added.size() > 1) throw RepeatedKey(table_, columns_.spell_key(row));
  return !rows.has_lost_stored && !is_truncated_;
}

void ChangedRows::check_keys_are_unique() const {
  std::vector<const Values*> new_rows(removed_new_rows_.size());
  std::ranges::transform(removed_new_rows_, new_rows.begin(), [](const Values& row) { return &row; });
  for (const auto& [key, rows] : recent_) {
    if (may_repeat_stored_key(rows)) new_rows.push_back(rows.added.data());
  }
  if (const std::optional<Values> stored = columns_.find(stored_, new_rows))
    throw RepeatedKey(table_, columns_.spell_key(*stored));
}

/// PostgreSQL may call an old row whole although it has only the key, if a partition's identity is not its table's.
void ChangedRows::remove(const Values& old, bool may_share_key) {
  KeyRows& rows = recent_[key_text(old)];
  if (!may_share_key || rows.added.empty()) {
    if (may_repeat_stored_key(rows)) removed_new_rows_.push_back(std::move(rows.added[0]));
    rows.added.clear();
    rows.has_lost_stored = true;
  } else if (const auto same = std::ranges::find(rows.added, old); same != rows.added.end()) {
    rows.added.erase(same);
  } else if (has_more_than_key(old) || stored_row(rows, old)) {
    rows.has_lost_stored = true;
  } else {
    rows.added.erase(rows.added.begin());
  }
}

/// Gives a key the row that it still has, or deletes it. A row that does not fit was rejected when it came.
void ChangedRows::write_present_row(const Values& key) {
  CellRows& rows = rows_.value();
  if (const std::optional<Values> present = present_row(key)) {
    if (!rows.set(with_op(*present, std::nullopt))) return rows.rows().accept({count_, ""});
    rows.rows().restart_row();
  }
  columns_.add_deletion(rows, key, count_);
}

void ChangedRows::add_change(char kind, FieldReader in) {
  if (in.number<Oid>() != table_.oid) return;
  CellRows& rows = rows_.value();
  const auto first = in.number<char>();
  const std::optional<Tuple> old = first != 'N' ? std::optional{read_tuple(in)} : std::nullopt;
  ++count_;
  if (kind == 'D') {
    remove(old.value().values, first == 'O');
    return write_present_row(old.value().values);
  }
  if (old) in.number<char>();
  Tuple row = read_tuple(in);
  const bool is_complete = fill_in(row, old);
  const std::string key = key_text(row.values);
  if (kind == 'U') remove(old ? old->values : row.values, first == 'O');
  if (old && key_text(old->values) != key) write_present_row(old->values);
  const std::optional<std::string> fault =
      is_complete ? rows.set(with_op(row.values, std::nullopt))
                  : "the change leaves out a large value of a row that was rejected before";
  if (fault) {
    const std::string spelt = columns_.spell_key(row.values);
    rows.rows().reject({count_, spelt}, fmt::format("in the row with the key {}, {}", shown(spelt), *fault));
    // An older version must not stand for it.
    columns_.add_deletion(rows, row.values, count_);
  } else {
    rows.rows().accept({count_, ""});
  }
  if (is_complete) recent_[key].added.push_back(std::move(row.values));
}

void ChangedRows::add_truncation(FieldReader in) {
  auto tables = in.number<uint32_t>();
  for (in.number<char>(); tables > 0; --tables) {
    if (in.number<Oid>() != table_.oid) continue;
    rows_.value().set(with_op(Values(columns_.fields().size() - 1), truncate_op));
    rows_.value().rows().accept({++count_, ""});
    recent_.clear();
    is_truncated_ = true;
  }
}

void ChangedRows::add(std::string_view message) {
  FieldReader in(message);
  const auto kind = in.number<char>();
  if (kind == 'I' || kind == 'U' || kind == 'D' || kind == 'T') bytes_ += message.size();
  if (kind == 'I' || kind == 'U' || kind == 'D') return add_change(kind, in);
  if (kind == 'T') return add_truncation(in);
  if (kind == 'R') return read_relation(in);
  if (kind == 'B' || kind == 'C') is_in_transaction_ = kind == 'B';
  if (kind != 'C') return;
  in.bytes(1 + sizeof(Lsn));
  end_ = in.number<Lsn>();
}

DecodedRows ChangedRows::take() {
  if (risk_ != KeyRisk::none && !is_in_transaction_) check_keys_are_unique();
  DecodedRows rows = rows_.value().rows().finish();
  rows_.emplace(columns_.schema(), columns_.fields());
  bytes_ = 0;
  return rows;
}

void ChangedRows::note_stored() {
  removed_new_rows_.clear();
  recent_.clear();
  is_truncated_ = false;
}

}  // namespace weir::postgres
