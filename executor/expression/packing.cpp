#include "executor/expression/packing.h"

#include "executor/column/row_encoding.h"
#include "executor/expression/kernel.h"
#include "parser/value/ordered_bytes.h"

namespace weir {
namespace {

constexpr char descending_bit = 1;
constexpr char nulls_first_bit = 2;

void append_key(std::string& out, const Column& column, Row row, char manner) {
  out += column.is_null(row) ? ((manner & nulls_first_bit) != 0 ? '\0' : '\2') : '\1';
  if (column.is_null(row)) return;
  if (column.storage() == Storage::int64) {
    // Turning a number's bits over turns its order round, as turning its bytes over would.
    const int64_t value = column.values<int64_t>()[row];
    return append_sortable(out, (manner & descending_bit) != 0 ? ~value : value);
  }
  const size_t first = out.size();
  column.visit([&](const auto* values) { append_sortable(out, values[row]); });
  for (size_t i = first; (manner & descending_bit) != 0 && i < out.size(); ++i) out[i] = static_cast<char>(~out[i]);
}

struct Evaluated {
  Evaluated(const Invocation& invocation, size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) columns.push_back(owners.emplace_back(invocation.argument(i)).get());
  }

  std::vector<ColumnPtr> owners;
  std::vector<const Column*> columns;
};

EvaluatorPtr make_pack(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const EncodedRows rows(Evaluated(invocation, 0, invocation.arguments.size()).columns, invocation.rows,
                           Encoding::exact);
    for (size_t i = 0; i < invocation.rows.size(); ++i) invocation.result.set(invocation.rows[i], rows[i]);
  });
}

/// Its arguments are a byte for each key that tells its manner, the keys, and the values.
EvaluatorPtr make_record(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments),
                     [manners = std::get<std::string>(call.arguments[0].value)](const Invocation& invocation) {
                       const Evaluated keys(invocation, 1, 1 + manners.size());
                       const EncodedRows values(
                           Evaluated(invocation, 1 + manners.size(), invocation.arguments.size()).columns,
                           invocation.rows, Encoding::exact);
                       std::string record;
                       for (size_t i = 0; i < invocation.rows.size(); ++i) {
                         record.clear();
                         for (size_t key = 0; key < manners.size(); ++key)
                           append_key(record, *keys.columns[key], invocation.rows[i], manners[key]);
                         append_bytes(record.append(values[i]), static_cast<uint32_t>(values[i].size()));
                         invocation.result.set<std::string_view>(invocation.rows[i], record);
                       }
                     });
}

}  // namespace

Expr packed(std::vector<Expr> values) { return Expr::call("PACKED VALUES", std::move(values), {TypeKind::string}); }

std::vector<Ranking> rankings_of(std::span<const SortKey> order) {
  std::vector<Ranking> all;
  all.reserve(order.size());
  for (const auto& [leaf, descending, nulls_first] : order)
    all.push_back({Expr::column_at(leaf, {}), descending, nulls_first});
  return all;
}

Expr ranked_record(std::vector<Ranking> order, std::vector<Expr> values) {
  std::string manners;
  std::vector<Expr> arguments(1);
  for (Ranking& ranking : order) {
    manners +=
        static_cast<char>((ranking.descending ? descending_bit : 0) | (ranking.nulls_first ? nulls_first_bit : 0));
    arguments.push_back(std::move(ranking.key));
  }
  arguments[0] = Expr::constant(std::move(manners), {TypeKind::string});
  std::ranges::move(values, std::back_inserter(arguments));
  return Expr::call("RANKED RECORD", std::move(arguments), {TypeKind::string});
}

Expr unless_null(std::span<const Expr> tested, Expr value) {
  const SqlType type = value.type;
  std::vector<Expr> branches;
  for (const Expr& each : tested) {
    branches.push_back(Expr::call("IS NULL", {each}, {TypeKind::boolean}));
    branches.push_back(Expr::constant({}, type));
  }
  branches.push_back(std::move(value));
  return Expr::call("CASE", std::move(branches), type);
}

std::vector<Function> packing_functions() {
  return {{{"PACKED VALUES", "nothing", resolve_never}, make_pack},
          {{"RANKED RECORD", "nothing", resolve_never}, make_record}};
}

}  // namespace weir
