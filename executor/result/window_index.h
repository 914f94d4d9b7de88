#pragma once

#include "executor/column/row_encoding.h"
#include "executor/state/state_table.h"

namespace weir {

/// The windows in which each key of a result has a row. It is worked out from the rows, and no checkpoint keeps it.
class WindowIndex {
 public:
  /// A row's key starts with its window's two bounds, which take this much.
  static constexpr size_t bounds_bytes = 2 * (1 + sizeof(int64_t));

  explicit WindowIndex(const StateHome& home) : table_(layout_, home) {}

  void add(std::string_view row_key) { change(row_key, 1); }
  void remove(std::string_view row_key) { change(row_key, -1); }
  size_t count(std::string_view key) {
    const EntryId entry = table_.find(key);
    return entry == no_entry ? 0 : static_cast<size_t>(table_.get(entry, count_));
  }
  /// The whole keys of the rows that have `key`, earliest window first.
  std::vector<std::string> rows_of(std::string_view key) {
    std::vector<std::string> rows;
    if (const EntryId entry = table_.find(key); entry != no_entry)
      table_.for_each_member(entry, windows_,
                             [&](std::string_view bounds, int64_t) { rows.emplace_back(bounds) += key; });
    std::ranges::sort(rows, {}, [](std::string_view row) {
      const std::optional<int64_t> start = take_value<int64_t>(row);
      return std::pair{start, take_value<int64_t>(row)};
    });
    return rows;
  }

 private:
  void change(std::string_view row_key, int64_t delta) {
    if (row_key.size() < bounds_bytes) throw DamagedRecord();
    const EntryId entry = table_.insert(row_key.substr(bounds_bytes)).entry;
    table_.add_member(entry, windows_, row_key.substr(0, bounds_bytes), delta);
    const int64_t count = table_.get(entry, count_) + delta;
    count == 0 ? table_.erase(entry) : table_.set(entry, count_, count);
    if (++changes_ % StateTable::chunk_entries == 0) table_.relieve();
  }

  StateLayout layout_{.key_bytes = 20};
  MemberSet windows_ = layout_.add_member_set();
  FieldSlot<int64_t> count_ = layout_.add_field<int64_t>();
  StateTable table_;
  size_t changes_ = 0;
};

}  // namespace weir
