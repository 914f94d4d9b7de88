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
      group.table->for_each_member(group.entry, records_, [&](std::string_view record, int64_t count) {
        // No list could hold so many copies, so the count is not one that was stored.
        if (count < 0 || count > std::numeric_limits<Row>::max()) throw DamagedRecord();
        records.insert(records.end(), is_distinct_ ? 1 : static_cast<size_t>(count), std::string(record));
      });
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

Expr in_reverse_order(const AggregateCall& call) {
  AggregateCall reversed = call;
  for (Ranking& ranking : reversed.order) ranking = {ranking.key, !ranking.descending, !ranking.nulls_first};
  return record_in_order(reversed);
}

template <bool Greatest, bool SkipsNullValues>
Expr by_second(const AggregateCall& call) {
  std::vector<Ranking> order = call.order;
  order.insert(order.begin(), {call.arguments[1], Greatest});
  return unless_null(std::span(call.arguments).subspan(SkipsNullValues ? 0 : 1),
                     ranked_record(std::move(order), {call.arguments[0]}));
}

/// Its name is what `about` starts with.
AggregateFunction pick(std::string about, size_t arguments, Expr (*input)(const AggregateCall&),
                       Signature::Order order = Signature::Order::of_rows_or_values) {
  const auto resolve = [arguments](ArgumentTypes types) {
    return types.size() == arguments ? std::optional{Overload{{types.begin(), types.end()}, types[0]}} : std::nullopt;
  };
  std::string name = about.substr(0, about.find('('));
  return {{std::move(name), arguments == 1 ? "one value" : "two values", resolve, std::move(about), {}, order},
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
  using enum Signature::Order;
  const auto list = [](const std::string& name, const std::string& about, Signature::Order order) {
    return AggregateFunction{{name, "a value, and perhaps a separator", resolve_list,
                              name + "(value [, separator]): " + about, check_separator, order},
                             make_list,
                             true,
                             record_in_order};
  };
  return {
      pick("FIRST_VALUE(value): the first that is not NULL, by event time and then by arrival", 1, record_in_order,
           of_rows),
      pick("LAST_VALUE(value): the last that is not NULL, by event time and then by arrival", 1, in_reverse_order,
           of_rows),
      newer(pick("ANY_VALUE(value): the same as FIRST_VALUE, or over rows that can change the least", 1,
                 record_in_order)),
      pick("MIN_BY(value, key): that of the row with the least key; of several, the one that ANY_VALUE gives", 2,
           by_second<false, false>),
      pick("MAX_BY(value, key): that of the row with the greatest key; of several, the one that ANY_VALUE gives", 2,
           by_second<true, false>),
      newer(pick("ARG_MIN(value, key): the same as MIN_BY, among the rows whose value is not NULL", 2,
                 by_second<false, true>)),
      newer(pick("ARG_MAX(value, key): the same as MAX_BY, among the rows whose value is not NULL", 2,
                 by_second<true, true>)),
      list("LISTAGG", "all as one string, by default with commas, by event time and then by arrival", of_rows),
      newer(list("STRING_AGG", "the same as LISTAGG, or over rows that can change in the order of the values",
                 of_rows_or_values)),
  };
}

}  // namespace weir
