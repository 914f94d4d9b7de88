#pragma once

#include "executor/column/bytes.h"
#include "executor/column/row_encoding.h"
#include "executor/expression/evaluator.h"
#include "planner/plan/logical_plan.h"

namespace weir {

struct KeyedRow {
  Instant time;
  /// The watermark that stood before the row.
  Instant watermark;
  uint32_t hash = 0;
  /// Where the key starts in `KeyedBatch::keys`. Consecutive rows with the same key have the same offset.
  uint32_t key_offset = 0;
  uint32_t key_size = 0;
  /// The row's index in `KeyedBatch::source`.
  Row source = 0;
};

/// A batch rearranged by key group, so that each group's task reads one run of memory. Order within a group is kept.
struct KeyedBatch {
  /// Which of the step's inputs the batch came from.
  size_t port = 0;
  Batch source;
  std::vector<KeyedRow> rows;
  /// The values of the expressions that the step gave to its `Exchange`, in the order of `rows`.
  std::vector<ColumnPtr> inputs;
  std::string keys;
  /// Where each key group begins in `rows`, and where the last ends.
  std::array<Row, key_group_count + 1> starts{};

  std::string_view key(const KeyedRow& row) const { return {keys.data() + row.key_offset, row.key_size}; }
  int32_t sign(const KeyedRow& row) const { return source.state(row.source) == RowState::retracted ? -1 : 1; }
};

/// Computes and encodes the keys of rows.
class KeyEncoder {
 public:
  explicit KeyEncoder(std::span<const Expr> keys);

  bool has_keys() const { return !keys_.empty(); }
  /// Returns one key for each of `batch.rows()`.
  EncodedRows encode(const Batch& batch, ValueErrors& errors) const;

 private:
  std::vector<EvaluatorPtr> keys_;
};

/// The part of a keyed step that needs no state: computes keys and inputs and splits rows by key group.
class Exchange {
 public:
  /// If `judges_rows` is set, each row gets the watermark that stood before it, so that the step can tell whether it is
  /// late. Rows whose `time` leaf is NULL are dropped.
  Exchange(std::span<const Expr> keys, std::span<const std::optional<Expr>> inputs, std::optional<size_t> time,
           bool judges_rows);

  /// With no keys there is one group, number 0.
  size_t group_count() const { return keys_.has_keys() ? key_group_count : 1; }

  KeyedBatch split(Batch batch, ValueErrors& errors) const;

 private:
  void drop_timeless_rows(Batch& batch, ValueErrors& errors) const;

  KeyEncoder keys_;
  std::vector<EvaluatorPtr> inputs_;
  std::optional<size_t> time_;
  bool judges_rows_;
};

}  // namespace weir
