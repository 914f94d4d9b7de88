#pragma once

#include <span>

#include "executor/column/bytes.h"
#include "planner/plan/logical_plan.h"

/// Several values as one string of bytes, for steps and aggregates that store or sort them.
namespace weir {

/// Returns an expression that packs `values` as `EncodedRows` encodes them. It is never NULL.
Expr packed(std::vector<Expr> values);

std::vector<Ranking> rankings_of(std::span<const SortKey> order);

/// Returns an expression for a record: bytes that sort as `order` says, with `values` packed behind them. It is never
/// NULL.
Expr ranked_record(std::vector<Ranking> order, std::vector<Expr> values);

inline std::string_view values_of_record(std::string_view record) {
  const size_t end = record.size() - sizeof(uint32_t);
  const size_t size = load<uint32_t>(record.data() + end);
  return record.substr(end - size, size);
}

/// Returns an expression that is NULL where any of `tested` is NULL, and `value` elsewhere.
Expr unless_null(std::span<const Expr> tested, Expr value);

}  // namespace weir
