#include "executor/result/row_selection.h"

#include "executor/column/row_encoding.h"
#include "executor/expression/evaluator.h"
#include "planner/shape/succession.h"

namespace weir {
namespace {

/// Nothing if it is NULL, which equals no value.
std::optional<std::string> encoded_constant(const Expr& constant, Storage storage) {
  ValueErrors errors;
  const Value value = evaluate_constant(constant, errors);
  if (is_null(value)) return std::nullopt;
  Column column(storage, 1);
  column.fill(all_rows(1), value);
  return std::string(EncodedRows(std::array<const Column*, 1>{&column}, all_rows(1), Encoding::key)[0]);
}

}  // namespace

std::optional<std::vector<std::string>> keys_within(const ScanBounds& bounds, std::span<const size_t> key,
                                                    const Schema& leaves) {
  constexpr size_t most_keys = 1000;
  if (key.empty()) return std::nullopt;
  std::set<std::string> keys{""};
  for (const size_t leaf : key) {
    const auto found = bounds.values.find(leaf);
    if (found == bounds.values.end() || keys.size() * found->second.size() > most_keys) return std::nullopt;
    const std::set<std::string> starts = std::exchange(keys, {});
    for (const Expr& constant : found->second) {
      const std::optional<std::string> value = encoded_constant(constant, leaves[leaf].type.storage());
      if (!value) continue;
      for (const std::string& start : starts) keys.insert(start + *value);
    }
  }
  return std::vector(keys.begin(), keys.end());
}

TimeRange times_within(const ScanBounds& bounds, size_t leaf) {
  TimeRange range;
  for (const ScanBounds::Limit& limit : bounds.limits) {
    ValueErrors errors;
    const Value value = limit.leaf == leaf ? evaluate_constant(limit.value, errors) : Value{};
    if (is_null(value)) continue;
    const Instant time = instant_at(std::get<int64_t>(value));
    (limit.is_lower ? range.first : range.last) =
        limit.is_lower ? std::max(range.first, time) : std::min(range.last, time);
  }
  return range;
}

std::optional<KeySelection> selection_within(const ScanBounds& bounds, const Shape& result) {
  KeySelection selection;
  for (const size_t leaf : result.full_key()) {
    const bool is_fixed = bounds.values.contains(leaf) && std::ranges::count(selection.leaves, leaf) == 0;
    selection.part.values.emplace_back(result.leaves[leaf].type.storage(), is_fixed);
    if (is_fixed) selection.leaves.push_back(leaf);
  }
  std::optional<std::vector<std::string>> values = keys_within(bounds, selection.leaves, result.leaves);
  if (!values || result.in_arrival_order || selection.leaves.size() < bounds.values.size()) return std::nullopt;
  selection.values = std::move(*values);
  return selection;
}

RowSelection rows_within(const ScanBounds& bounds, const Shape& result) {
  RowSelection rows;
  if (!result.in_arrival_order) rows.keys = keys_within(bounds, result.key, result.leaves);
  if (const std::optional<size_t> age = result.age_leaf()) rows.time = times_within(bounds, *age);
  if (!result.window || result.age_leaf() != result.window->end) return rows;
  const TimeRange starts = times_within(bounds, result.window->start);
  rows.time.first = std::max(rows.time.first, starts.first);
  if (is_finite(starts.last) && result.window->spec.kind != WindowKind::session)
    rows.time.last = std::min(rows.time.last, starts.last + longest_window(result.window->spec));
  return rows;
}

}  // namespace weir
