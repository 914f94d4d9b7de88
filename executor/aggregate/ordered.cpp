// Aggregates that go by the order of their rows. Each value is a record that sorts by it, so panes merge in any order.

#include <set>

#include "executor/aggregate/accumulator.h"
#include "executor/expression/packing.h"

namespace weir {
namespace {

/// The value of the first record.
class Pick final : public Accumulator {
 public:
  Pick(bool retracts, StateLayout& layout) : first_(make_least_text(retracts, layout)) {}

  void add(const Column* input, std::span<const Update> updates) const override { first_->add(input, updates); }
  void merge(std::span<const Merge> merges) const override { first_->merge(merges); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const override {
    Column records(Storage::string, groups.size());
    first_->finish(groups, records, 0, errors);
    for (Row i = 0; i < groups.size(); ++i) {
      records.is_null(i) ? result.set_null(first + i)
                         : decode_row(values_of_record(records.values<std::string_view>()[i]), {&result, 1}, first + i);
    }
  }

 private:
  AccumulatorPtr first_;
};

class List final : public Accumulator {
 public:
  List(const AggregateCall& call, StateLayout& layout)
      : separator_(call.arguments.size() > 1 ? std::get<std::string>(call.arguments[1].value) : ","),
        is_distinct_(call.distinct),
        records_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates)
      group.table->add_member(group.entry, records_, input->values<std::string_view>()[row], sign);
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, records_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      std::vector<std::string> records;
      group.table->for_each_member(group.entry, records_,
                                   [&](std::string_view record, int64_t /*count*/) { records.emplace_back(record); });
      std::ranges::sort(records);
      std::string list;
      std::set<std::string_view> listed;
      for (const std::string& record : records) {
        std::string_view bytes = values_of_record(record);
        if (is_distinct_ && !listed.insert(bytes).second) continue;
        list.append(&record == records.data() ? "" : separator_).append(take_value<std::string_view>(bytes).value());
      }
      records.empty() ? result.set_null(first++) : result.set<std::string_view>(first++, list);
    }
  }

 private:
  std::string separator_;
  bool is_distinct_;
  MemberSet records_;
};

template <bool Backwards>
Expr in_order(const AggregateCall& call) {
  std::vector<Ranking> order = rankings_of(call.order);
  for (Ranking& ranking : order)
    ranking = {ranking.key, ranking.descending != Backwards, ranking.nulls_first != Backwards};
  return unless_null({call.arguments.data(), 1}, ranked_record(std::move(order), {call.arguments[0]}));
}

template <bool Greatest>
Expr by_second(const AggregateCall& call) {
  std::vector<Ranking> order = rankings_of(call.order);
  order.insert(order.begin(), {call.arguments[1], Greatest});
  return unless_null({&call.arguments[1], 1}, ranked_record(std::move(order), {call.arguments[0]}));
}

AggregateFunction pick(std::string name, std::string about, size_t arguments, Expr (*input)(const AggregateCall&)) {
  const auto resolve = [arguments](ArgumentTypes types) {
    return types.size() == arguments ? std::optional{Overload{{types.begin(), types.end()}, types[0]}} : std::nullopt;
  };
  return {{std::move(name),
           arguments == 1 ? "one value" : "two values",
           resolve,
           std::move(about),
           {},
           arguments == 1 ? Signature::Order::wholly : Signature::Order::for_ties},
          [](const AggregateCall&, bool retracts, StateLayout& layout) -> AccumulatorPtr {
            return std::make_unique<Pick>(retracts, layout);
          },
          true,
          input};
}

std::optional<Overload> resolve_list(ArgumentTypes types) {
  if (types.size() > 2 || (types.size() == 2 && !types[1].is(TypeKind::string))) return std::nullopt;
  return Overload{std::vector<SqlType>(types.size(), {TypeKind::string}), {TypeKind::string}};
}

void check_separator(Expr& call) {
  if (call.arguments.size() == 2 && !std::holds_alternative<std::string>(call.arguments[1].value))
    throw UserError(ErrorCode::invalid, "the separator must be a constant string", call.arguments[1].span);
}

AccumulatorPtr make_list(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  return std::make_unique<List>(call, layout);
}

}  // namespace

std::vector<AggregateFunction> ordered_aggregates() {
  return {
      pick("FIRST_VALUE", "FIRST_VALUE(value): the first that is not NULL, in input order", 1, in_order<false>),
      pick("LAST_VALUE", "LAST_VALUE(value): the last that is not NULL, in input order", 1, in_order<true>),
      pick("MIN_BY", "MIN_BY(value, key): that of the row with the least key; of several, the first", 2,
           by_second<false>),
      pick("MAX_BY", "MAX_BY(value, key): that of the row with the greatest key; of several, the first", 2,
           by_second<true>),
      {{"LISTAGG", "a value, and perhaps a separator", resolve_list,
        "LISTAGG(value [, separator]): all as one string, in input order, by default with commas", check_separator,
        Signature::Order::wholly},
       make_list,
       true,
       in_order<false>},
  };
}

}  // namespace weir
