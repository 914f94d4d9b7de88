#pragma once

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "parser/value/text.h"

namespace weir {

/// What the bearer of a signed token may read and send.
struct TokenScope {
  /// The column has one of these values.
  struct Condition {
    using Claim = std::variant<bool, int64_t, std::string>;

    std::string column;
    std::vector<Claim> values;
  };
  /// With no conditions, it is for all rows.
  struct Grant {
    std::string object;
    std::vector<Condition> filter;
  };

  std::vector<Grant> read;
  std::vector<Grant> send;
  /// Equal only for equal scopes.
  std::string id;
};

/// Null if there is none for that object.
inline const TokenScope::Grant* grant_for(std::span<const TokenScope::Grant> grants, std::string_view object) {
  const auto found =
      std::ranges::find_if(grants, [object](const TokenScope::Grant& each) { return same_name(each.object, object); });
  return found != grants.end() ? &*found : nullptr;
}

}  // namespace weir
