#pragma once

#include "executor/column/bytes.h"
#include "executor/expression/evaluator.h"
#include "planner/logical_plan.h"

namespace weir {

struct KeyedRow {
  Instant time;
  /// The watermark that stood before the row.
  Instant watermark;
  uint32_t hash = 0;
  /// The same as that of the row before, if its key is.
  uint32_t key_offset = 0;
  uint32_t key_size = 0;
  /// In `KeyedBatch::source`.
  Row source = 0;
};

/// A batch rearranged by key group, so that each group's task reads one run of memory. Order within a group is kept.
struct KeyedBatch {
  Batch source;
  std::vector<KeyedRow> rows;
  /// One column an aggregate, in the order of `rows`. NULL where its `FILTER` fails; absent for a plain `COUNT(*)`.
  std::vector<ColumnPtr> inputs;
  std::string keys;
  /// Where each key group begins in `rows`, and where the last ends.
  std::array<Row, key_group_count + 1> starts{};

  std::string_view key(const KeyedRow& row) const { return {keys.data() + row.key_offset, row.key_size}; }
  int32_t sign(const KeyedRow& row) const { return source.state(row.source) == RowState::retracted ? -1 : 1; }
};

/// The part of an aggregate that needs no state: computes keys and inputs and splits rows by key group.
class Exchange {
 public:
  explicit Exchange(const Aggregate& aggregate);

  /// With no keys there is one group, number 0.
  size_t group_count() const { return keys_.empty() ? 1 : key_group_count; }

  KeyedBatch split(Batch batch, ValueErrors& errors) const;

 private:
  void drop_timeless_rows(Batch& batch, ValueErrors& errors) const;

  std::vector<EvaluatorPtr> keys_;
  std::vector<EvaluatorPtr> inputs_;
  std::optional<size_t> time_;
  bool judges_rows_;
};

}  // namespace weir
