#include "planner/catalog/stand_ins.h"

#include <fmt/core.h>

#include "planner/plan/signatures.h"

namespace weir {
namespace {

PhysicalPlan plan_with_no_steps(const PlanOutline& outline, const std::vector<CatalogEntryPtr>& reads) {
  PhysicalPlan plan;
  for (const Scan& scan : outline.inputs) plan.inputs.push_back({scan, {}});
  if (plan.inputs.empty()) plan.inputs.emplace_back();
  plan.output = outline.output;
  if (outline.late) {
    plan.late = LateOutput{*outline.late, {}};
    plan.late->watermark = find_field(outline.late->leaves, "late_watermark").value_or(0);
  }
  plan.options.retention = outline.retention;
  plan.reads = reads;
  return plan;
}

}  // namespace

PlanOutline PlanOutline::of(const PhysicalPlan& plan) {
  PlanOutline outline{
      {}, plan.output, plan.late ? std::optional{plan.late->shape} : std::nullopt, plan.options.retention};
  for (const PlanInput& input : plan.inputs) outline.inputs.push_back(input.scan);
  return outline;
}

bool PlanOutline::describes(const PhysicalPlan& plan) const {
  const PlanOutline other = of(plan);
  const auto stored_part = [](const Scan& scan) { return std::tie(scan.source, scan.name, scan.is_looked_up); };
  return std::ranges::equal(inputs, other.inputs, {}, stored_part, stored_part) &&
         rows_signature(output) == rows_signature(other.output) &&
         retention.has_value() == other.retention.has_value() && late.has_value() == other.late.has_value() &&
         (!late || rows_signature(*late) == rows_signature(*other.late));
}

CatalogEntryPtr stand_in(ast::ObjectKind kind, std::string name, Definition origin, std::vector<CatalogEntryPtr> reads,
                         std::optional<PlanOutline> outline, std::string fault) {
  const auto entry = std::make_shared<CatalogEntry>(
      CatalogEntry{std::move(name), std::move(origin), std::move(reads), {}, std::move(fault)});
  const Signature useless{entry->name, "nothing, since " + *entry->fault,
                          [](ArgumentTypes) { return std::optional<Overload>{}; }};
  if (kind == ast::ObjectKind::aggregate) {
    entry->definition = useless;
  } else if (kind == ast::ObjectKind::function) {
    entry->definition = FunctionDefinition{useless};
  } else if (kind == ast::ObjectKind::view) {
    entry->definition =
        ViewDefinition{nullptr, outline ? std::optional{plan_with_no_steps(*outline, entry->reads)} : std::nullopt};
  } else {
    SinkDefinition& sink = entry->definition.emplace<SinkDefinition>();
    sink.name = entry->name;
    sink.connector = "blackhole";
    sink.takes = ConnectorSignature::Takes::nothing;
    sink.feed = {Scan::Source::view, entry->name};
    sink.plan = plan_with_no_steps(outline.value_or(PlanOutline{}), entry->reads);
    sink.shape = sink.plan->output;
  }
  return entry;
}

UserError cannot_be_used(const CatalogEntry& entry, std::optional<Span> span) {
  return {ErrorCode::invalid, fmt::format("{} is held, because {}", describe(entry), entry.fault.value()), span,
          "replace it or drop it"};
}

}  // namespace weir
