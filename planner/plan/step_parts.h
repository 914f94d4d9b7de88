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
  /// For one that depends on the order of its rows. Rows that tie in this and in their value are interchangeable.
  std::vector<Ranking> order{};
  std::shared_ptr<const UserAggregate> user{};
  /// Whether it is 0 over no rows.
  bool counts = false;
  /// Whether `order` starts with an `ORDER BY` of its own.
  bool has_own_order = false;

  bool operator==(const AggregateCall&) const = default;
};

/// When a step is done with a row. It is late if its own watermark, less the lateness, is `late_after` past its `time`
/// leaf; and it is let go once the seal is `kept_for` past that.
struct Expiry {
  size_t time = 0;
  Duration late_after{};
  Duration kept_for{};

  bool operator==(const Expiry&) const = default;
};

/// For rows that are let go with their window. The frontier after a session is in terms of `window_time`.
inline Expiry expiry_with(const RowWindow& window) {
  return {window.end,
          {},
          window.spec.kind == WindowKind::session ? Duration{1} - std::chrono::milliseconds{1} : Duration{}};
}

/// One input of a step that stores rows.
struct StoredInput {
  std::vector<Expr> keys;
  /// With none, rows are kept until the input ends.
  std::optional<Expiry> expiry{};
  bool retracts = false;
  /// The leaves that are read again. The physical plan finds them.
  std::vector<size_t> kept{};
  /// The places in `keys` of those in which NULL matches NULL.
  std::vector<size_t> null_safe_keys{};

  bool operator==(const StoredInput&) const = default;
};

}  // namespace weir
