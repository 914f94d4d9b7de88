#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Whether `function` is one of `=`, `<>`, `<`, `<=`, `>` and `>=`.
bool is_comparison(std::string_view function);
/// Whether `function` is one of `<`, `<=`, `>` and `>=`.
bool is_order_comparison(std::string_view function);
/// Returns the comparison that says the same with its operands swapped, such as `>` for `<`.
std::string swapped_comparison(std::string_view comparison);
/// Returns the comparison that says the opposite, such as `>=` for `<`.
std::string negated_comparison(std::string_view comparison);

}  // namespace weir
