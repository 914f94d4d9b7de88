#include "planner/shape/late_output.h"

#include <map>

#include "parser/value/text.h"

namespace weir {
namespace {

std::string streams_under(const LogicalNode& rows) {
  std::vector<std::string> names;
  any_node(rows, [&](const LogicalNode& node) {
    const auto* scan = std::get_if<Scan>(&node.operation);
    if (scan != nullptr && !scan->name.empty() && std::ranges::count(names, scan->name) == 0)
      names.push_back(scan->name);
    return false;
  });
  return joined(names, ", ");
}

class LateBuilder {
 public:
  explicit LateBuilder(std::span<const JudgedInput> inputs) : inputs_(inputs), values_(inputs.size()) {}

  LateOutput build() {
    const bool has_several = inputs_.size() > 1;
    for (size_t i = 0; i < inputs_.size(); ++i) add_columns(i);
    late_.watermark = late_.shape.add({"late_watermark", SqlType::timestamp(6)});
    if (has_several) add_origins();
    for (size_t i = 0; i < inputs_.size(); ++i) add_key(i);
    add_time();
    late_.shape.in_arrival_order = !has_several && inputs_[0].rows->shape.in_arrival_order;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      LateSource& source = late_.sources.emplace_back(LateSource{inputs_[i].step, inputs_[i].port});
      for (size_t leaf = 0; leaf < late_.shape.leaves.size(); ++leaf)
        source.columns.emplace_back(
            values_[i].try_emplace(leaf, Expr::constant({}, late_.shape.leaves[leaf].type)).first->second);
      source.columns[late_.watermark].reset();
    }
    return std::move(late_);
  }

 private:
  size_t leaf_for(Field column) {
    const std::string wanted = column.name;
    for (size_t suffix = 0;; column.name = wanted + std::to_string(suffix++)) {
      const std::optional<size_t> found = find_field(late_.shape.schema, column.name);
      if (!found) return late_.shape.add(column);
      if (late_.shape.schema[*found].type == column.type) return late_.shape.offsets[*found];
    }
  }

  void add_columns(size_t index) {
    const Shape rows = inputs_[index].rows->shape.unshadowed();
    for (size_t i = 0; i < rows.schema.size(); ++i) {
      const Field& column = rows.schema[i];
      const bool is_label = inputs_[index].is_labelled && rows.traits[rows.offsets[i]].role != WindowRole::none;
      if (is_label || column.name == "late_watermark" || (column.name == "late_input" && inputs_.size() > 1)) continue;
      const size_t first = leaf_for(column);
      for (size_t leaf = 0; leaf < leaf_count(column.type); ++leaf)
        values_[index].emplace(first + leaf, rows.leaf(rows.offsets[i] + leaf));
    }
  }

  void add_origins() {
    const size_t name = late_.shape.add({"late_input", {TypeKind::string}});
    const size_t number = late_.shape.key.emplace_back(late_.shape.add_hidden({"input_number", {TypeKind::bigint}}));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      values_[i].emplace(name, Expr::constant(streams_under(*inputs_[i].rows), {TypeKind::string}));
      values_[i].emplace(number, Expr::constant(static_cast<int64_t>(i), {TypeKind::bigint}));
    }
  }

  void add_key(size_t index) {
    const Shape& rows = inputs_[index].rows->shape;
    std::vector<size_t> key = rows.key;
    if (rows.window && !inputs_[index].is_labelled) key = rows.full_key();
    for (const size_t leaf : key)
      values_[index].emplace(late_.shape.key.emplace_back(late_.shape.add_hidden(rows.leaves[leaf])), rows.leaf(leaf));
  }

  void add_time() {
    const auto time_of = [this](size_t i) { return inputs_[i].rows->shape.leaf(inputs_[i].time); };
    const auto shown = std::ranges::find_if(values_[0], [&](const auto& value) { return value.second == time_of(0); });
    const bool is_shown = inputs_.size() == 1 && shown != values_[0].end();
    late_.time = is_shown ? shown->first : late_.shape.add_hidden(inputs_[0].rows->shape.leaves[inputs_[0].time]);
    for (size_t i = 0; i < inputs_.size(); ++i) values_[i].emplace(late_.time, time_of(i));
  }

  std::span<const JudgedInput> inputs_;
  LateOutput late_;
  /// For each input, by leaf of the late rows.
  std::vector<std::map<size_t, Expr>> values_;
};

}  // namespace

std::vector<JudgedInput> judged_inputs(OperatorId step, const LogicalNode& node) {
  std::vector<JudgedInput> judged;
  const auto* aggregate = std::get_if<Aggregate>(&node.operation);
  if (aggregate != nullptr && aggregate->basis == TimeBasis::event && aggregate->reports_late_rows)
    judged.push_back({step, 0, node.inputs.data(), aggregate->time.value(), aggregate->assigned.has_value()});
  const std::span<const StoredInput> stored = stored_inputs(node.operation);
  for (size_t port = 0; port < stored.size() && basis_of(node.operation).value_or(TimeBasis::event) == TimeBasis::event;
       ++port) {
    if (const auto& expiry = stored[port].expiry) judged.push_back({step, port, &node.inputs[port], expiry->time});
  }
  std::erase_if(judged, [](const JudgedInput& input) { return !input.rows->shape.can_be_late(); });
  return judged;
}

LateOutput late_output(std::span<const JudgedInput> inputs) { return LateBuilder(inputs).build(); }

}  // namespace weir
