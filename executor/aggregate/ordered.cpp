// Aggregates that go by the order of their rows. Each value is a record that sorts by it, so panes merge in any order.

#include <set>

#include "executor/aggregate/accumulator.h"
#include "executor/expression/json_values.h"
#include "executor/expression/packing.h"
#include "parser/value/json_printer.h"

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

/// A value as `EncodedRows` spells it, and how many times in a row it stands in a list.
struct RepeatedValue {
  std::string_view value;
  size_t count;
};

/// Keeps all records, and puts their values together in order. It copies neither the records nor their repeats, since
/// only the result's size is checked against the budget.
class List final : public Accumulator {
 public:
  /// Writes the list of at least one value to a row of `result`.
  using Combine = std::function<void(std::span<const RepeatedValue> values, Column& result, Row row)>;

  List(const AggregateCall& call, StateLayout& layout, Combine combine)
      : combine_(std::move(combine)), is_distinct_(call.distinct), records_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates)
      group.table->add_member(group.entry, records_, input->values<std::string_view>()[row], sign);
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, records_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      const std::vector<RepeatedValue> values = values_in_order(group);
      values.empty() ? result.set_null(first++) : combine_(values, result, first++);
    }
  }

 private:
  std::vector<RepeatedValue> values_in_order(StateRef group) const {
    std::vector<RepeatedValue> values;
    group.table->for_each_member(group.entry, records_, [&](std::string_view record, int64_t count) {
      // No list could hold so many copies, so the count is not one that was stored.
      if (count <= 0 || count > std::numeric_limits<Row>::max()) throw DamagedRecord();
      values.push_back({record, is_distinct_ ? 1 : static_cast<size_t>(count)});
    });
    std::ranges::sort(values, {}, &RepeatedValue::value);
    std::set<std::string_view> listed;
    size_t kept = 0;
    for (const auto [record, count] : values) {
      const std::string_view value = values_of_record(record);
      if (!is_distinct_ || listed.insert(value).second) values[kept++] = {value, count};
    }
    values.resize(kept);
    return values;
  }

  Combine combine_;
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

std::string_view take_text(std::string_view& values) { return take_value<std::string_view>(values).value(); }

/// Returns a `Combine` that writes `piece_of` each value, with `separator` between the pieces and `end` after the last.
/// It finds the size first, so a list that is too large is refused before it takes any memory.
List::Combine joining(std::string_view (*piece_of)(std::string_view value), std::string separator, std::string end) {
  return [piece_of, separator = std::move(separator), end = std::move(end)](std::span<const RepeatedValue> values,
                                                                            Column& result, Row row) {
    size_t size = end.size();
    for (const auto& [value, count] : values) {
      size_t more = 0;
      if (__builtin_mul_overflow(separator.size() + piece_of(value).size(), count, &more) ||
          __builtin_add_overflow(size, more, &size))
        throw DamagedRecord();
    }
    char* to = result.allocate_text(row, size - separator.size()).data();
    for (std::string_view before; const auto& [value, count] : values) {
      const std::string_view piece = piece_of(value);
      for (size_t i = 0; i < count; ++i) {
        to = std::ranges::copy(std::exchange(before, separator), to).out;
        to = std::ranges::copy(piece, to).out;
      }
    }
    std::ranges::copy(end, to);
  };
}

AccumulatorPtr make_list(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  const std::string separator = call.arguments.size() > 1 ? std::get<std::string>(call.arguments[1].value) : ",";
  const auto text_of = [](std::string_view value) { return take_text(value); };
  return std::make_unique<List>(call, layout, joining(text_of, separator, ""));
}

/// Each row gives an array of one element.
AccumulatorPtr make_array_list(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  const auto element_of = [](std::string_view value) {
    const std::string_view array = take_text(value);
    return array.substr(0, array.size() - 1);
  };
  return std::make_unique<List>(call, layout, joining(element_of, "", std::string(1, end_mark)));
}

/// Each row gives its key, and a JSON array of its value.
Expr member_in_order(const AggregateCall& call) {
  const Expr key = Expr::call("[]", {call.arguments[0], bigint_constant(1)}, {TypeKind::string});
  return unless_null({&key, 1}, ranked_record(call.order, {key, call.arguments[1]}));
}

AccumulatorPtr make_member_list(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  return std::make_unique<List>(call, layout, [](std::span<const RepeatedValue> values, Column& result, Row row) {
    std::string text;
    // An object has each key only once, so repeats add nothing.
    for (const RepeatedValue& repeated : values) {
      std::string_view value = repeated.value;
      append_json_string(text += text.empty() ? '{' : ',', take_text(value));
      const std::string_view array = take_value<std::string_view>(value).value_or("[null]");
      (text += ':') += array.substr(1, array.size() - 2);
    }
    std::string object;
    text += '}';
    if (!append_canonical_json(object, text)) throw DamagedRecord();
    result.set<std::string_view>(row, object);
  });
}

AggregateFunction collecting(Signature signature, decltype(AggregateFunction::make) make,
                             Expr (*input)(const AggregateCall&)) {
  signature.order = Signature::Order::of_rows_or_values;
  signature.takes_rows = true;
  return newer({std::move(signature), make, true, input});
}

std::optional<Overload> resolve_array_list(ArgumentTypes types) {
  return types.size() == 1 ? std::optional{Overload{{types[0]}, types[0]}} : std::nullopt;
}

std::optional<Overload> resolve_member_list(ArgumentTypes types) {
  return types.size() == 2
             ? std::optional{Overload{{SqlType::array({TypeKind::string}), {TypeKind::json}}, {TypeKind::json}}}
             : std::nullopt;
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
      collecting({"ARRAY_AGG", "one value", resolve_array_list,
                  "ARRAY_AGG(value [IGNORE NULLS]): an array of all, in the order of STRING_AGG"},
                 make_array_list, record_in_order),
      collecting(
          {"JSON_OBJECTAGG", "a key and a value", resolve_member_list,
           "JSON_OBJECTAGG(key VALUE value [ABSENT ON NULL]): a JSON object of all; of several with one key, the last"},
          make_member_list, member_in_order),
      list("LISTAGG", "all as one string, by default with commas, by event time and then by arrival", of_rows),
      newer(list("STRING_AGG", "the same as LISTAGG, or over rows that can change in the order of the values",
                 of_rows_or_values)),
  };
}

}  // namespace weir
