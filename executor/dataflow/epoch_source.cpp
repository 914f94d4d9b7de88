#include "executor/dataflow/epoch_source.h"

namespace weir {

namespace {

using EpochVisitor = std::function<bool(size_t, Epoch)>;

void read_by_arrival(std::span<const EpochSource> sources, const EpochVisitor& visit) {
  std::map<std::pair<Instant, size_t>, Epoch> next;
  const auto read = [&](size_t input) {
    std::optional<Epoch> epoch = sources[input] ? sources[input]() : std::nullopt;
    if (!epoch) return;
    const Instant arrival = epoch->clock();
    next.emplace(std::pair{arrival, input}, std::move(*epoch));
  };
  for (size_t input = 0; input < sources.size(); ++input) read(input);
  while (!next.empty()) {
    auto earliest = next.extract(next.begin());
    if (!visit(earliest.key().second, std::move(earliest.mapped()))) return;
    read(earliest.key().second);
  }
}

/// An as-of join that has no watermarks stores no row of its first input once the second has ended.
std::vector<bool> sources_of_versions(const PhysicalPlan& plan) {
  std::vector<bool> is_first(plan.inputs.size() + plan.steps.size());
  for (size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    const auto* join = std::get_if<AsOfJoin>(&step.operation);
    if (join != nullptr && !join->inputs[1].expiry) is_first[step.sources[1]] = true;
    for (const size_t source : step.sources)
      is_first[source] = is_first[source] || is_first[plan.inputs.size() + index];
  }
  return is_first;
}

}  // namespace

void read_in_step(const PhysicalPlan& plan, std::vector<EpochSource> sources, const EpochVisitor& visit) {
  if (plan.forgets_keys()) return read_by_arrival(sources, visit);
  const std::vector<bool> is_first = sources_of_versions(plan);
  const auto turn_of = [&](size_t input) { return plan.inputs[input].scan.is_looked_up ? 0 : is_first[input] ? 1 : 2; };
  std::multimap<std::pair<int, Instant>, size_t> by_watermark;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) by_watermark.emplace(std::pair{turn_of(i), start_of_time}, i);
  }
  while (!by_watermark.empty()) {
    const size_t lowest = by_watermark.extract(by_watermark.begin()).mapped();
    std::optional<Epoch> epoch = sources[lowest]();
    if (!epoch) continue;
    by_watermark.emplace(std::pair{turn_of(lowest), epoch->time.watermark}, lowest);
    if (!visit(lowest, std::move(*epoch))) return;
  }
}

}  // namespace weir
