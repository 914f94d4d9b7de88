#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parser/value/text.h"
#include "planner/plan/expr.h"

namespace weir {

/// The version of the SQL's meaning. It rises with each release in which some text comes to mean something else, and
/// planner/catalog/dialects.h carries stored definitions from one version to the next.
inline constexpr uint32_t present_dialect = 2;

/// The types that a call's arguments are converted to, and the type that it gives.
struct Overload {
  std::vector<SqlType> parameters;
  SqlType result;
  /// Whether the arguments are only compared. An argument that overflows its parameter's type is then clamped, and not
  /// NULL.
  bool only_compares = false;
};

using ArgumentTypes = std::span<const SqlType>;

struct UserAggregate;

/// A function, operator or aggregate as the planner knows it.
struct Signature {
  /// How an aggregate depends on the order of its rows, when the call has no `ORDER BY`. `of_rows_or_values` falls back
  /// to the order of the values if the rows can change, because such rows have no order of their own.
  enum class Order : uint8_t { not_at_all, of_rows_or_values, of_rows };

  /// Built-in names are in capitals. A user's function or aggregate keeps its own spelling.
  std::string name;
  /// Describes the arguments for errors. It completes the sentence "it takes …".
  std::string takes;
  /// Picks the overload for these argument types. Returns nothing if there is none.
  std::function<std::optional<Overload>(ArgumentTypes arguments)> resolve{};
  /// For `SHOW FUNCTIONS`: a call, a colon, and what it gives. Empty for an operator.
  std::string about{};
  /// Checks a call's constant arguments, and may set the call's type. Throws a UserError for an argument that can never
  /// work.
  std::function<void(Expr& call)> check{};

  Order order = Order::not_at_all;
  /// Whether this is an aggregate that gives 0 over no rows.
  bool counts = false;
  std::shared_ptr<const UserAggregate> user{};
  /// Whether a user's function or aggregate may have this name and hide the built-in. It is set for those added after
  /// dialect 1, so that stored definitions keep working.
  bool yields_its_name = false;
  /// Whether it is an aggregate whose value can come from `WITHIN GROUP (ORDER BY value)`.
  bool takes_within_group = false;
  /// Whether the arguments and the result can have the type `ROW`. A call then gets the leaves of its arguments. A
  /// `ROW` result becomes one call for each leaf, with the leaf's index as a last argument. An aggregate gets each
  /// value as `ARRAY[value]`.
  bool takes_rows = false;
  /// The body of a `CREATE FUNCTION`, which is inlined at each call. It reads the parameters as columns.
  std::shared_ptr<const Expr> body{};
};

struct ConnectorSignature {
  enum class Role : uint8_t { source, sink };
  /// What a sink needs of its rows. `changes` takes any rows, `appends` needs rows that never change, and `upserts`
  /// needs rows with a visible key. `nothing` discards its rows, so they need not be kept for it.
  enum class Takes : uint8_t { changes, appends, upserts, nothing };

  std::string name;
  Role role = Role::source;
  /// The names of the connector's options. A `#` in a name stands for a column, and a final `*` for any suffix.
  std::vector<std::string> options;
  Takes takes = Takes::changes;
  /// Whether this is a source that never ends, and that blocks until it has rows rather than being polled.
  bool is_followed = false;
  /// Whether it is a sink whose target holds rows that Weir can count and delete.
  bool holds_rows = false;
  /// What a source can tell a `METADATA` column about each row.
  Schema metadata{};
  /// Whether it is a source whose rows come as messages, each with a key.
  bool has_messages = false;
  /// Whether it is a source only for a table with a `PRIMARY KEY`.
  bool needs_key = false;
  /// Whether it is a source of a table's changes, truncations among them.
  bool gives_changes = false;
  /// The connector's options that `ALTER` can set.
  std::vector<std::string> alterable{};
};

/// What the executor can do, handed to the planner.
struct Builtins {
  std::vector<Signature> functions;
  std::vector<Signature> aggregates;
  std::vector<ConnectorSignature> connectors;
  /// Each field is one system table, with the table's name and its columns as a `ROW`.
  Schema system_tables;
  /// The dialect of the definition that is being bound. See planner/catalog/dialects.h.
  uint32_t dialect = present_dialect;

  const ConnectorSignature* connector(std::string_view name, ConnectorSignature::Role role) const {
    for (const ConnectorSignature& each : connectors) {
      if (each.role == role && same_name(each.name, name)) return &each;
    }
    return nullptr;
  }
};

}  // namespace weir
