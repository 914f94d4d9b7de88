#include "executor/aggregate/accumulator.h"
#include "executor/expression/packing.h"

namespace weir {
namespace {

/// Keeps a record for each row, which sorts by the order that decides ties. Where no row is taken back, the records of
/// one value are merged into the first from time to time.
class Mode final : public Accumulator {
 public:
  Mode(bool retracts, bool is_distinct, StateLayout& layout)
      : retracts_(retracts),
        is_distinct_(is_distinct),
        records_(layout.add_member_set()),
        room_(layout.add_field<int64_t>()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates) {
      group.table->add_member(group.entry, records_, input->values<std::string_view>()[row], sign);
      group.set(room_, group.get(room_) - 1);
      if (!retracts_ && group.get(room_) < -least_room) compact(group);
    }
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, records_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      const Tallies tallies = tallies_of(group);
      const auto best = std::ranges::min_element(tallies, {}, [this](const auto& each) {
        return std::pair{is_distinct_ ? 0 : -each.second.count, each.second.first_record};
      });
      best == tallies.end() ? result.set_null(first++) : decode_row(best->first, {&result, 1}, first++);
    }
  }

 private:
  static constexpr int64_t least_room = 64;

  struct Tally {
    std::string_view first_record;
    int64_t count = 0;
  };
  /// The keys are encoded values. They and the records point into the table, so adding a member makes them invalid.
  using Tallies = std::map<std::string_view, Tally>;

  Tallies tallies_of(StateRef group) const {
    Tallies tallies;
    group.table->for_each_member(group.entry, records_, [&](std::string_view record, int64_t count) {
      Tally& tally = tallies[values_of_record(record)];
      if (tally.first_record.empty() || record < tally.first_record) tally.first_record = record;
      tally.count += count;
    });
    return tallies;
  }

  void compact(StateRef group) const {
    const Tallies tallies = tallies_of(group);
    std::vector<std::pair<std::string, int64_t>> changes;
    std::map<std::string_view, int64_t> gains;
    group.table->for_each_member(group.entry, records_, [&](std::string_view record, int64_t count) {
      const std::string_view first = tallies.at(values_of_record(record)).first_record;
      if (record == first) return;
      changes.emplace_back(record, -count);
      gains[first] += count;
    });
    changes.reserve(changes.size() + gains.size());
    for (const auto& [first, gain] : gains) changes.emplace_back(first, gain);
    for (const auto& [record, delta] : changes) group.table->add_member(group.entry, records_, record, delta);
    group.set(room_, static_cast<int64_t>(tallies.size()));
  }

  bool retracts_;
  bool is_distinct_;
  MemberSet records_;
  /// How many more rows it takes before merging is worth its cost.
  FieldSlot<int64_t> room_;
};

}  // namespace

std::vector<AggregateFunction> mode_aggregates() {
  const auto resolve = [](ArgumentTypes types) {
    return types.size() == 1 ? std::optional{Overload{{types[0]}, types[0]}} : std::nullopt;
  };
  return {newer({{.name = "MODE",
                  .takes = "one value",
                  .resolve = resolve,
                  .about = "MODE(value): the most frequent; of several, the one that ANY_VALUE gives. MODE() WITHIN "
                           "GROUP (ORDER BY value) takes the first in that order",
                  .order = Signature::Order::of_rows_or_values,
                  .takes_within_group = true},
                 [](const AggregateCall& call, bool retracts, StateLayout& layout) -> AccumulatorPtr {
                   return std::make_unique<Mode>(retracts, call.distinct, layout);
                 },
                 true,
                 record_in_order})};
}

}  // namespace weir
