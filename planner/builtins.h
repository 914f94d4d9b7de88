#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "planner/expr.h"

namespace weir {

/// The types that a call's arguments are converted to, and the type that it gives.
struct Overload {
  std::vector<SqlType> parameters;
  SqlType result;
  /// Whether the arguments are only compared, so that one too large for its parameter need not become NULL.
  bool only_compares = false;
};

using ArgumentTypes = std::span<const SqlType>;

/// A function, operator or aggregate as the planner knows it.
struct Signature {
  /// In capitals.
  std::string name;
  /// What it takes, to finish the sentence "it takes …".
  std::string takes;
  /// Nothing if it does not take such arguments.
  std::optional<Overload> (*resolve)(ArgumentTypes arguments) = nullptr;
  /// Throws a UserError for a constant argument that can never work.
  void (*check)(const Expr& call) = nullptr;
};

struct ConnectorSignature {
  enum class Role : uint8_t { source, sink };

  std::string name;
  Role role = Role::source;
  /// A `#` in a name stands for a column.
  std::vector<std::string> options;
};

/// What the executor can do, handed to the planner.
struct Builtins {
  std::vector<Signature> functions;
  std::vector<Signature> aggregates;
  std::vector<ConnectorSignature> connectors;
  /// Each is a `ROW` named `sys.…`.
  Schema system_tables;
};

}  // namespace weir
