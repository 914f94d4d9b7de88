#include "executor/aggregate/accumulator.h"

namespace weir {
namespace {

class Distinct final : public Accumulator {
 public:
  Distinct(AccumulatorPtr inner, Storage storage, StateLayout& layout)
      : inner_(std::move(inner)), storage_(storage), values_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> all) const override {
    // Rows near a pane's edge alternate between two tables, and a table takes its members faster together.
    std::vector<Update> updates(all.begin(), all.end());
    const auto table_of = [](const Update& update) { return update.group.table; };
    if (!std::ranges::is_sorted(updates, {}, table_of)) std::ranges::stable_sort(updates, {}, table_of);
    const EncodedRows encoded = encode_updates(*input, updates, Encoding::key);
    std::vector<Update> firsts_and_lasts;
    firsts_and_lasts.reserve(updates.size());
    std::vector<StateTable::MemberChange> changes;
    for (size_t first = 0; first < updates.size(); first += changes.size()) {
      StateTable& table = *updates[first].group.table;
      changes.clear();
      for (size_t i = first;
           i < std::min(updates.size(), first + StateTable::preloaded_keys) && updates[i].group.table == &table; ++i)
        changes.push_back({updates[i].group.entry, encoded[i], updates[i].sign});
      table.add_members(values_, changes);
      for (size_t i = 0; i < changes.size(); ++i) {
        if (changes[i].count == (updates[first + i].sign > 0 ? 1 : 0)) firsts_and_lasts.push_back(updates[first + i]);
      }
    }
    inner_->add(input, firsts_and_lasts);
  }

  void merge(std::span<const Merge> merges) const override {
    Column fresh(storage_, 0);
    std::vector<Update> updates;
    std::string value;
    for (const Merge& merge : merges) {
      merge.from.table->for_each_member(merge.from.entry, values_, [&](std::string_view bytes, int64_t count) {
        // Both sets may lie in one table, where adding moves `bytes`.
        value = bytes;
        if (merge.into.table->add_member(merge.into.entry, values_, value, count) != count) return;
        const auto row = static_cast<Row>(updates.size());
        if (row == fresh.size()) fresh.resize(2 * fresh.size() + 16);
        decode_row(value, {&fresh, 1}, row);
        updates.push_back({merge.into, row});
      });
    }
    inner_->add(&fresh, updates);
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const override {
    inner_->finish(groups, result, first, errors);
  }

 private:
  AccumulatorPtr inner_;
  Storage storage_;
  MemberSet values_;
};

}  // namespace

AccumulatorPtr make_distinct(AccumulatorPtr inner, Storage storage, StateLayout& layout) {
  return std::make_unique<Distinct>(std::move(inner), storage, layout);
}

}  // namespace weir
