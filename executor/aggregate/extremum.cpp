#include "executor/aggregate/accumulator.h"

namespace weir {
namespace {

/// `MIN` or `MAX`. Where input can retract it also keeps every value, and finds the next when the best is gone.
template <class T, bool Max>
class Extremum final : public Accumulator {
 public:
  Extremum(bool retracts, StateLayout& layout) : status_(layout.add_field<Status>()) {
    if constexpr (is_text) {
      best_ = layout.add_blob();
    } else {
      best_ = layout.add_field<T>();
    }
    if (retracts) values_ = layout.add_member_set();
  }

  void add(const Column* input, std::span<const Update> updates) const override {
    const T* values = input->values<T>();
    if (!values_) {
      for (const Update& update : updates) offer(update.group, values[update.row]);
      return;
    }
    const EncodedRows encoded = encode_updates(*input, updates, Encoding::exact);
    for (size_t i = 0; i < updates.size(); ++i) {
      const auto& [group, row, sign] = updates[i];
      const int64_t left = group.table->add_member(group.entry, *values_, encoded[i], sign);
      if (group.get(status_) == Status::stale) continue;
      if (sign > 0) offer(group, values[row]);
      if (left == 0 && !beats(best(group), values[row])) group.set(status_, Status::stale);
    }
  }

  /// Only windows that are read and dropped are merged where input retracts, so the values need not follow.
  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) {
      if (refresh(from)) offer(into, best(from));
    }
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      if (refresh(group)) {
        result.set(first++, best(group));
      } else {
        result.set_null(first++);
      }
    }
  }

 private:
  enum class Status : uint8_t { empty, known, stale };
  static constexpr bool is_text = std::is_same_v<T, std::string_view>;

  static bool beats(T a, T b) { return Max ? sorts_before(b, a) : sorts_before(a, b); }

  static T value_in(std::string_view bytes) { return take_value<T>(bytes).value_or(T{}); }
  static bool is_better(std::string_view a, std::string_view b) { return beats(value_in(a), value_in(b)); }

  T best(StateRef group) const {
    if constexpr (is_text) {
      return group.table->blob(group.entry, best_);
    } else {
      return group.get(best_);
    }
  }

  void offer(StateRef group, T value) const {
    if (group.get(status_) == Status::known && !beats(value, best(group))) return;
    group.set(status_, Status::known);
    if constexpr (is_text) {
      group.table->set_blob(group.entry, best_, value);
    } else {
      group.set(best_, value);
    }
  }

  /// Returns whether the group has a value.
  bool refresh(StateRef group) const {
    if (values_ && group.get(status_) == Status::stale) {
      group.set(status_, Status::empty);
      group.table->for_each_member_from(group.entry, *values_, is_better, nullptr,
                                        [&](std::string_view bytes, int64_t /*count*/) {
                                          offer(group, value_in(bytes));
                                          return false;
                                        });
    }
    return group.get(status_) == Status::known;
  }

  FieldSlot<Status> status_;
  std::conditional_t<is_text, BlobSlot, FieldSlot<T>> best_{};
  std::optional<MemberSet> values_;
};

std::optional<Overload> resolve_extremum(ArgumentTypes types) {
  if (types.size() != 1) return std::nullopt;
  return Overload{{types[0]}, types[0]};
}

std::optional<Overload> resolve_truth(ArgumentTypes types) {
  const bool fits = types.size() == 1 && (types[0].is(TypeKind::boolean) || types[0].is(TypeKind::null));
  return fits ? std::optional{Overload{{{TypeKind::boolean}}, {TypeKind::boolean}}} : std::nullopt;
}

template <bool Max>
AccumulatorPtr make_extremum(const AggregateCall& call, bool retracts, StateLayout& layout) {
  return with_storage(call.type.storage(), [&]<class T>(T) -> AccumulatorPtr {
    return std::make_unique<Extremum<T, Max>>(retracts, layout);
  });
}

}  // namespace

AccumulatorPtr make_least_text(bool retracts, StateLayout& layout) {
  return std::make_unique<Extremum<std::string_view, false>>(retracts, layout);
}

std::vector<AggregateFunction> extremum_aggregates() {
  return {{{"MIN", "one value", resolve_extremum, "MIN(value): the least"}, make_extremum<false>, true},
          {{"MAX", "one value", resolve_extremum, "MAX(value): the greatest"}, make_extremum<true>, true},
          newer({{"BOOL_AND", "a BOOLEAN", resolve_truth, "BOOL_AND(condition): whether it is true for all rows"},
                 make_extremum<false>,
                 true}),
          newer({{"BOOL_OR", "a BOOLEAN", resolve_truth, "BOOL_OR(condition): whether it is true for any row"},
                 make_extremum<true>,
                 true})};
}

}  // namespace weir
