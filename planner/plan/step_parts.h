#pragma once

// What several kinds of step are made of.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/shape/shape.h"

namespace weir {

struct SortKey {
  size_t leaf = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

/// Like a `SortKey`, for a value that need not be a leaf.
struct Ranking {
  Expr key;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const Ranking&) const = default;
};

/// What `CREATE AGGREGATE` defines. `add` reads the state and then the parameters; `merge` reads two states.
struct UserAggregate {
  Schema parameters;
  Schema state;
  std::vector<Expr> init;
  std::vector<Expr> add;
  std::vector<Expr> merge;
  Expr result;
};

struct AggregateCall {
  std::string function;
  std::vector<Expr> arguments;
  std::optional<Expr> filter;
  bool distinct = false;
  SqlType type;
  /// The order of the rows, for an aggregate that depends on it. Rows that tie in this order and in their value are
  /// interchangeable.
  std::vector<Ranking> order{};
  std::shared_ptr<const UserAggregate> user{};
  /// Whether the aggregate gives 0 over no rows.
  bool counts = false;
  /// Whether `order` starts with the call's own `ORDER BY`.
  bool has_own_order = false;

  bool operator==(const AggregateCall&) const = default;
};

/// When a step is done with a row. A row is late if the watermark that it carries, minus the lateness, is `late_after`
/// past its `time` leaf. A stored row is dropped once the seal is `kept_for` past its `time` leaf.
struct Expiry {
  size_t time = 0;
  Duration late_after{};
  Duration kept_for{};

  bool operator==(const Expiry&) const = default;
};

/// Returns the expiry for rows that are dropped with their window. For sessions, the watermark refers to `window_time`
/// rather than `window_end`, so `kept_for` makes up the difference.
inline Expiry expiry_with(const RowWindow& window) {
  return {window.end,
          {},
          window.spec.kind == WindowKind::session ? Duration{1} - std::chrono::milliseconds{1} : Duration{}};
}

/// One input of a step that stores rows.
struct StoredInput {
  std::vector<Expr> keys;
  /// If unset, rows are kept until the input ends.
  std::optional<Expiry> expiry{};
  bool retracts = false;
  /// The leaves that must be stored, because they are read later. Column pruning fills this in.
  std::vector<size_t> kept{};
  /// The indexes in `keys` of the keys for which NULL matches NULL.
  std::vector<size_t> null_safe_keys{};

  bool operator==(const StoredInput&) const = default;
};

}  // namespace weir
