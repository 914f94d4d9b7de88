#pragma once

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "parser/value/text.h"

namespace weir {

/// What the bearer of a signed token may read and send.
struct TokenScope {
  /// Requires `column` to have one of `values`.
  struct Condition {
    using Claim = std::variant<bool, int64_t, std::string>;

    std::string column;
    std::vector<Claim> values;
  };
  /// Access to the rows of one object that meet all conditions in `filter`. An empty filter grants all rows.
  struct Grant {
    std::string object;
    std::vector<Condition> filter;
  };

  std::vector<Grant> read;
  std::vector<Grant> send;
  /// A hash that identifies the scope. Tokens with the same grants have the same id.
  std::string id;
};

/// Returns the grant for `object`, or null.
inline const TokenScope::Grant* grant_for(std::span<const TokenScope::Grant> grants, std::string_view object) {
  const auto found =
      std::ranges::find_if(grants, [object](const TokenScope::Grant& each) { return same_name(each.object, object); });
  return found != grants.end() ? &*found : nullptr;
}

}  // namespace weir
