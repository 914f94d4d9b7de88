#include "planner/rewrite/top_n_limit.h"

namespace weir {

bool take_as_limit(TopN& top, size_t number, const Expr& conjunct) {
  const std::vector<Expr>& operands = conjunct.arguments;
  const std::string& test = conjunct.function;
  if (operands.size() < 2) return false;
  const bool is_mirrored = operands[0].is_constant() && operands.size() == 2;
  const Expr& tested = operands[is_mirrored ? 1 : 0];
  const Expr& bound = is_mirrored ? operands[0] : operands.back();
  const auto* value = std::get_if<int64_t>(&bound.value);
  const bool is_strict = test == (is_mirrored ? ">" : "<");
  const bool is_upper = is_strict || test == (is_mirrored ? ">=" : "<=");
  if (!tested.is_column() || tested.column != number || value == nullptr ||
      !(is_upper || test == "=" || test == "BETWEEN"))
    return false;
  top.limit = std::min(top.limit, static_cast<size_t>(std::max<int64_t>(*value, 1) - (is_strict ? 1 : 0)));
  return *value > 0 && (is_upper || (test == "=" && *value == 1));
}

void store_unlimited_numbering(LogicalNode& node) {
  std::ranges::for_each(node.inputs, store_unlimited_numbering);
  const auto* top = std::get_if<TopN>(&node.operation);
  if (top != nullptr && top->limit == SIZE_MAX && !top->input.expiry)
    node.operation =
        StoredOver{.input = top->input, .order = top->order, .positions = {PositionCall{}}, .retracts = top->retracts};
}

}  // namespace weir
