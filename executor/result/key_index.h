#pragma once

#include "executor/result/key_part.h"
#include "executor/state/state_table.h"

namespace weir {

/// Finds a result's rows by a part of their key, such as a key without its window, or a tenant. It is worked out from
/// the rows, and no checkpoint keeps it.
class KeyIndex {
 public:
  KeyIndex(KeyPart part, const StateHome& home) : part_(std::move(part)), table_(layout_, home) {}

  const KeyPart& part() const { return part_; }
  void add(std::string_view row_key) { change(row_key, 1); }
  void remove(std::string_view row_key) { change(row_key, -1); }
  size_t count(std::string_view value) {
    const EntryId entry = table_.find(value);
    return entry == no_entry ? 0 : static_cast<size_t>(table_.get(entry, count_));
  }
  /// Returns the whole keys of the rows whose key part equals `value`.
  std::vector<std::string> rows_of(std::string_view value) {
    std::vector<std::string> rows;
    if (const EntryId entry = table_.find(value); entry != no_entry)
      table_.for_each_member(entry, rests_,
                             [&](std::string_view rest, int64_t) { rows.push_back(part_.join(value, rest)); });
    return rows;
  }

 private:
  void change(std::string_view row_key, int64_t delta) {
    const auto [value, rest] = part_.split(row_key);
    const EntryId entry = table_.insert(value).entry;
    table_.add_member(entry, rests_, rest, delta);
    const int64_t count = table_.get(entry, count_) + delta;
    count == 0 ? table_.erase(entry) : table_.set(entry, count_, count);
    if (++changes_ % StateTable::chunk_entries == 0) table_.relieve();
  }

  KeyPart part_;
  StateLayout layout_{.key_bytes = 20};
  MemberSet rests_ = layout_.add_member_set();
  FieldSlot<int64_t> count_ = layout_.add_field<int64_t>();
  StateTable table_;
  size_t changes_ = 0;
};

}  // namespace weir
