#include "executor/ingest/admitted_rows.h"

namespace weir {

AdmittedRows::Source AdmittedRows::add_source(const Batch& batch) {
  sources_.push_back(batch);
  return static_cast<Source>(sources_.size() - 1);
}

void AdmittedRows::add(Source source, Row begin, Row end) {
  if (begin == end) return;
  runs_.push_back({source, begin, end});
  size_ += end - begin;
}

void AdmittedRows::note_watermark(Instant watermark, size_t later) {
  if (!steps_.empty() && steps_.back().from == size_ + later) steps_.pop_back();
  if (steps_.empty() || steps_.back().watermark != watermark) steps_.push_back({size_ + later, watermark});
}

std::vector<Batch> AdmittedRows::assemble() {
  constexpr size_t worth_keeping = 512;
  std::vector<Batch> batches;
  std::vector<RowLocation> loose;
  const auto gather_loose = [&] {
    std::ranges::move(gather(sources_, loose, batch_rows_), std::back_inserter(batches));
    loose.clear();
  };
  for (const auto& [source, begin, end] : runs_) {
    if (end - begin == sources_[source].size && (end >= worth_keeping || runs_.size() == 1)) {
      gather_loose();
      batches.push_back(std::move(sources_[source]));
    } else {
      for (Row row = begin; row < end; ++row) loose.push_back({source, row});
    }
  }
  gather_loose();
  return batches;
}

std::vector<Batch> AdmittedRows::take(Stamp first) {
  std::vector<Batch> batches = assemble();
  auto step = steps_.begin();
  Instant watermark = start_of_time;
  size_t done = 0;
  for (Batch& batch : batches) {
    batch.stamp = {first.position, first.ordinal + done};
    if (step == steps_.end() || step->from > done) weir::note_watermark(batch.watermarks, 0, watermark);
    for (; step != steps_.end() && step->from < done + batch.size; ++step) {
      watermark = step->watermark;
      weir::note_watermark(batch.watermarks, static_cast<Row>(step->from - done), watermark);
    }
    done += batch.size;
  }
  *this = AdmittedRows(batch_rows_);
  return batches;
}

}  // namespace weir
