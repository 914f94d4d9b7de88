#include "executor/column/retractions.h"

#include <iterator>
#include <unordered_map>

#include "executor/column/row_encoding.h"

namespace weir {
namespace {

bool has_retraction(const Batch& batch) { return std::ranges::count(batch.states, RowState::retracted) > 0; }

/// For each row of each batch, whether it is an addition that a later row retracts, or that retraction.
std::vector<std::vector<bool>> find_cancelled(std::span<const Batch> batches) {
  std::vector<EncodedRows> encoded;
  std::vector<std::vector<bool>> cancelled;
  for (const Batch& batch : batches) {
    std::vector<const Column*> columns;
    for (const ColumnPtr& column : batch.columns) {
      if (column) columns.push_back(column.get());
    }
    encoded.emplace_back(columns, batch.rows(), Encoding::exact);
    cancelled.emplace_back(batch.size);
  }
  std::unordered_multimap<std::string_view, RowLocation> retractions;
  for (auto index = static_cast<uint32_t>(batches.size()); index-- > 0;) {
    const Rows rows = batches[index].rows();
    for (size_t i = rows.size(); i-- > 0;) {
      if (batches[index].state(rows[i]) == RowState::retracted) {
        retractions.emplace(encoded[index][i], RowLocation{index, rows[i]});
      } else if (const auto later = retractions.find(encoded[index][i]); later != retractions.end()) {
        cancelled[index][rows[i]] = cancelled[later->second.batch][later->second.row] = true;
        retractions.erase(later);
      }
    }
  }
  return cancelled;
}

}  // namespace

std::vector<Batch> retractions_first(std::vector<Batch> batches, bool are_net) {
  if (std::ranges::none_of(batches, has_retraction)) return batches;
  const std::vector<std::vector<bool>> cancelled = are_net ? std::vector<std::vector<bool>>{} : find_cancelled(batches);
  std::vector<Batch> ordered;
  for (const bool retracted : {true, false}) {
    for (size_t index = 0; index < batches.size(); ++index) {
      const Batch& batch = batches[index];
      std::vector<Row> rows;
      std::ranges::copy_if(batch.rows(), std::back_inserter(rows), [&](Row row) {
        return (are_net || !cancelled[index][row]) && (batch.state(row) == RowState::retracted) == retracted;
      });
      if (!rows.empty()) ordered.emplace_back(batch).selection = std::move(rows);
    }
  }
  return ordered;
}

}  // namespace weir
