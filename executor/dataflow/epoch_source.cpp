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

/// An as-of join stores no row of its first input that the second has already passed, so the second is read sooner.
enum class Lead : uint8_t { none, one_epoch, whole_input };

std::vector<Lead> leads_of(const PhysicalPlan& plan) {
  std::vector<Lead> leads(plan.inputs.size() + plan.steps.size());
  for (size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    if (const auto* join = std::get_if<AsOfJoin>(&step.operation))
      leads[step.sources[1]] =
          std::max(leads[step.sources[1]], join->inputs[1].expiry ? Lead::one_epoch : Lead::whole_input);
    for (const size_t source : step.sources) leads[source] = std::max(leads[source], leads[plan.inputs.size() + index]);
  }
  return leads;
}

}  // namespace

void read_in_step(const PhysicalPlan& plan, std::vector<EpochSource> sources, const EpochVisitor& visit) {
  if (plan.forgets_keys()) return read_by_arrival(sources, visit);
  const std::vector<Lead> leads = leads_of(plan);
  std::vector<Instant> reached(sources.size(), start_of_time);
  const auto turn_of = [&](size_t input) {
    return plan.inputs[input].scan.is_looked_up ? 0 : leads[input] == Lead::whole_input ? 1 : 2;
  };
  std::multimap<std::pair<int, Instant>, size_t> by_watermark;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) by_watermark.emplace(std::pair{turn_of(i), start_of_time}, i);
  }
  while (!by_watermark.empty()) {
    const size_t lowest = by_watermark.extract(by_watermark.begin()).mapped();
    std::optional<Epoch> epoch = sources[lowest]();
    if (!epoch) continue;
    const Instant before = std::exchange(reached[lowest], epoch->time.watermark);
    by_watermark.emplace(std::pair{turn_of(lowest), leads[lowest] == Lead::one_epoch ? before : reached[lowest]},
                         lowest);
    if (!visit(lowest, std::move(*epoch))) return;
  }
}

}  // namespace weir
