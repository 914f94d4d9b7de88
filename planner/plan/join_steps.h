#pragma once

#include <array>
#include <optional>
#include <vector>

#include "planner/plan/step_parts.h"

// The steps that join two inputs.
namespace weir {

/// Its output has the leaves of both inputs, and then a hidden leaf. That is 0 for a matched pair, 1 for an unmatched
/// left row and 2 for an unmatched right row.
struct Join {
  enum class Kind : uint8_t { regular, window, interval };

  /// For each input, whether its unmatched rows are emitted, as in an outer join.
  std::array<bool, 2> preserves{};
  /// All conditions, over the joined leaves. `settle_join` derives `kind` and the members after it from them.
  std::vector<Expr> conditions;
  Duration lateness{};
  /// Whether only final rows are asked for.
  bool is_one_off = false;
  /// Set once later steps depend on the join's shape. Further conditions then cannot make it a window or interval join.
  bool stays_regular = false;

  Kind kind = Kind::regular;
  std::array<StoredInput, 2> inputs{};
  /// The conditions that are not equalities of keys, which are tested on each pair.
  std::optional<Expr> residue{};
  /// How far the times of the output rows can lag behind the watermark.
  Duration delay{};
  /// Whether emitted rows can be retracted. If false, an unmatched row is emitted only when it expires.
  bool retracts = false;

  bool operator==(const Join&) const = default;
};

/// Joins each row of a stream, in order, to the rows that a table had when the row arrived. Its second input is the
/// table's changes.
struct Lookup {
  std::vector<Expr> keys;
  StoredInput table;
  std::optional<Expr> residue;
  /// Whether a row with no match is still emitted, as in a left join.
  bool preserves = false;
  /// The leaves that identify a row of the table. A change replaces the row with the same identity, or deletes it if
  /// the leaf `op` says so.
  std::vector<size_t> identity{};
  std::optional<size_t> op{};
  /// Whether the table has only one version, which every row sees.
  bool is_fixed = false;

  bool operator==(const Lookup&) const = default;
};

/// Joins each row of its first input to the latest row of the second that has its keys and is not later. It gives the
/// leaves of both. If its inputs have no expiry, no row is late, and both are kept until they end.
struct AsOfJoin {
  std::array<StoredInput, 2> inputs;
  /// The time of each input. Both are stored as `int64`, in the same unit.
  std::array<Expr, 2> times;
  /// Orders the second input's rows of one time. The last one wins.
  std::vector<SortKey> ties{};
  /// Whether the matching row must be strictly earlier.
  bool is_strict = false;
  /// Whether a row with no match is still emitted, as in a left join.
  bool preserves = false;
  /// The leaf of `_op`, if the second input is a table's changes. A delete is then matched like any other row, but the
  /// operator may give it another time.
  std::optional<size_t> op{};
  Duration lateness{};
  /// Whether only final rows are asked for.
  bool is_one_off = false;
  /// Whether emitted rows can be retracted. If false, a row is emitted once its match can no longer change.
  bool retracts = false;

  bool operator==(const AsOfJoin&) const = default;
};

}  // namespace weir
