#include "executor/runtime/sinks/change_sources.h"

#include <algorithm>
#include <iterator>

namespace weir {

ChangeSource filtered(ChangeSource changes, std::function<bool(const Batch&, Row)> keeps) {
  return [changes = std::move(changes), keeps = std::move(keeps)]() -> ChangeSetPtr {
    const ChangeSetPtr all = changes();
    if (!all) return nullptr;
    const auto kept = std::make_shared<ChangeSet>();
    for (const Batch& batch : all->batches) {
      std::vector<Row> rows;
      std::ranges::copy_if(batch.rows(), std::back_inserter(rows), [&](Row row) { return keeps(batch, row); });
      if (!rows.empty()) kept->batches.emplace_back(batch).selection = std::move(rows);
    }
    return kept;
  };
}

void for_each_row(const ChangeSource& changes, const std::function<void(const Batch&, Row)>& visit) {
  while (const ChangeSetPtr set = changes()) {
    for (const Batch& batch : set->batches) {
      for (const Row row : batch.rows()) visit(batch, row);
    }
  }
}

}  // namespace weir
