#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"
#include "planner/ddl_binder.h"
#include "planner/query_binder.h"
#include "planner/view_options.h"

namespace weir {
namespace {

/// The visible leaves that hold the window's bounds, and the name of one more that is needed, if any.
std::pair<std::vector<size_t>, std::string> selected_bounds(const Shape& shape, const WindowSpec& spec) {
  const auto selected = [&](WindowRole role) {
    const auto leaf =
        static_cast<size_t>(std::ranges::find(shape.traits, role, &LeafTraits::role) - shape.traits.begin());
    return shape.is_visible(leaf) ? std::optional{leaf} : std::nullopt;
  };
  const auto start = selected(WindowRole::start);
  const auto end = selected(WindowRole::end) ? selected(WindowRole::end) : selected(WindowRole::time);
  std::vector<size_t> bounds;
  for (const auto& bound : {start, end}) {
    if (bound) bounds.push_back(*bound);
  }
  // Where clocks go forward, two sliding windows can share either bound.
  const bool needs_both =
      spec.kind == WindowKind::hop && spec.follows_local_clock() && spec.slide <= std::chrono::hours{1};
  const bool needs_end = needs_both || spec.kind == WindowKind::session || spec.kind == WindowKind::cumulate;
  if (needs_end && !end) return {bounds, "window_end"};
  return {bounds, bounds.empty() || (needs_both && !start) ? "window_start" : ""};
}

std::vector<size_t> sink_key(const Shape& shape, const ast::Name& sink) {
  std::vector<size_t> key = shape.key;
  std::string missing;
  if (shape.window) {
    const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
    key.insert(key.begin(), bounds.begin(), bounds.end());
    missing = needed;
  }
  for (const size_t leaf : shape.key) {
    if (!shape.is_visible(leaf)) missing = shape.leaves[leaf].name;
  }
  if (missing.empty()) return key;
  if (!shape.retracts) return {};
  throw UserError(ErrorCode::invalid,
                  fmt::format("the sink's rows can change, but {} of their key is not selected", shown(missing)),
                  sink.span, fmt::format("add {} to the view's SELECT", missing));
}

std::optional<size_t> visible_time(const Shape& shape) {
  if (!shape.window) return shape.age_leaf();
  const auto [bounds, needed] = selected_bounds(shape, shape.window->spec);
  if (!needed.empty() || (shape.in_arrival_order && shape.traits[bounds.back()].role == WindowRole::start))
    return std::nullopt;
  return bounds.back();
}

}  // namespace

SinkDefinition bind_sink(const ast::CreateSink& create, const Catalog& catalog, const Settings& settings) {
  SinkDefinition sink;
  sink.name = create.name.text;
  sink.options = Options(create.options, create.name.span);
  const ConnectorSignature& connector =
      bind_connector(sink.options, ConnectorSignature::Role::sink, catalog.builtins());
  std::vector<std::string> known = connector.options;
  known.emplace_back("connector");
  const auto result = find_result(create.source, catalog);
  if (!result) std::ranges::copy(view_option_names(), std::back_inserter(known));
  sink.options.check_known(known);
  sink.connector = connector.name;

  if (result) {
    std::tie(sink.feed, sink.shape) = *result;
  } else {
    sink.plan = plan_query(*as_query(create.source), catalog, settings, QueryMode::continuous);
    bind_view_options(sink.options, *sink.plan);
    sink.feed = {Scan::Source::view, sink.name};
    sink.shape = sink.plan->output;
  }
  sink.key = sink_key(sink.shape, create.name);
  sink.time = sink.feed.source == Scan::Source::late ? find_field(sink.shape.leaves, "late_watermark")
                                                     : visible_time(sink.shape);
  return sink;
}

}  // namespace weir
