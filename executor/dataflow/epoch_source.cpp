#include "executor/dataflow/epoch_source.h"

namespace weir {

void read_in_step(const PhysicalPlan& plan, std::vector<EpochSource> sources,
                  const std::function<bool(size_t, Epoch)>& visit) {
  std::multimap<std::pair<bool, Instant>, size_t> by_watermark;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) by_watermark.emplace(std::pair{!plan.inputs[i].scan.is_looked_up, start_of_time}, i);
  }
  while (!by_watermark.empty()) {
    const size_t lowest = by_watermark.extract(by_watermark.begin()).mapped();
    std::optional<Epoch> epoch = sources[lowest]();
    if (!epoch) continue;
    by_watermark.emplace(std::pair{!plan.inputs[lowest].scan.is_looked_up, epoch->time.watermark}, lowest);
    if (!visit(lowest, std::move(*epoch))) return;
  }
}

}  // namespace weir
