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
  /// Whether the arguments are only compared, so that one too large for its parameter need not become NULL.
  bool only_compares = false;
};

using ArgumentTypes = std::span<const SqlType>;

struct UserAggregate;

/// A function, operator or aggregate as the planner knows it.
struct Signature {
  /// How an aggregate's value depends on the order of its rows, if the call sets none. Rows that can change have no
  /// order of their own, so `of_rows_or_values` goes by their values.
  enum class Order : uint8_t { not_at_all, of_rows_or_values, of_rows };

  /// In capitals, but for a user's aggregate.
  std::string name;
  /// What it takes, to finish the sentence "it takes …".
  std::string takes;
  /// Nothing if it does not take such arguments.
  std::function<std::optional<Overload>(ArgumentTypes arguments)> resolve{};
  /// For `SHOW FUNCTIONS`: a call, a colon, and what it gives. Empty for an operator.
  std::string about{};
  /// Looks at the constant arguments. It throws a UserError for one that can never work, and may set the call's type.
  std::function<void(Expr& call)> check{};

  Order order = Order::not_at_all;
  /// Whether it is an aggregate that is 0 over no rows.
  bool counts = false;
  std::shared_ptr<const UserAggregate> user{};
  /// Set for a function that the first release lacked. Users may have taken its name, and theirs wins.
  bool yields_its_name = false;
  /// Whether it is an aggregate whose value can come from `WITHIN GROUP (ORDER BY value)`.
  bool takes_within_group = false;
  /// Whether its arguments and its result can be rows. A call then has the leaves of its arguments. For a result that
  /// is a `ROW`, there is a call for each leaf, with the leaf's number as a last argument. An aggregate gets
  /// `ARRAY[value]`.
  bool takes_rows = false;
  /// Set by `CREATE FUNCTION`. It reads the parameters as columns, and takes the place of each call.
  std::shared_ptr<const Expr> body{};
};

struct ConnectorSignature {
  enum class Role : uint8_t { source, sink };
  /// What a sink needs of its result: any changes; only rows that never change; rows that their columns tell apart; or
  /// not even that they are kept.
  enum class Takes : uint8_t { changes, appends, upserts, nothing };

  std::string name;
  Role role = Role::source;
  /// A `#` in a name stands for a column, and a `*` at its end for anything.
  std::vector<std::string> options;
  Takes takes = Takes::changes;
  /// Whether it is a source that always goes on, and itself waits for its rows.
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
  /// Those of its options that `ALTER` can set.
  std::vector<std::string> alterable{};
};

/// What the executor can do, handed to the planner.
struct Builtins {
  std::vector<Signature> functions;
  std::vector<Signature> aggregates;
  std::vector<ConnectorSignature> connectors;
  /// Each is a `ROW` named `sys.…`.
  Schema system_tables;
  /// That of the definition which is bound with them. See planner/catalog/dialects.h.
  uint32_t dialect = present_dialect;

  const ConnectorSignature* connector(std::string_view name, ConnectorSignature::Role role) const {
    for (const ConnectorSignature& each : connectors) {
      if (each.role == role && same_name(each.name, name)) return &each;
    }
    return nullptr;
  }
};

}  // namespace weir
