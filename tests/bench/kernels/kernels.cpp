// Times the steps of the hot path one by one, on one core.

#include <benchmark/benchmark.h>

#include "executor/format/row_writer.h"
#include "executor/format/text_decoder.h"
#include "executor/operator/exchange.h"
#include "executor/storage/commit_codec.h"
#include "tests/bench/load/clicks.h"

namespace weir::bench {
namespace {

constexpr int64_t rows = 10'000;

const InputSchema& schema() {
  static const Schema fields{{"click_id", {TypeKind::string}},    {"ad_id", {TypeKind::bigint}},
                             {"campaign_id", {TypeKind::bigint}}, {"user_id", {TypeKind::bigint}},
                             {"country", {TypeKind::string}},     {"device", {TypeKind::string}},
                             {"cost", SqlType::decimal(10, 4)},   {"ts", SqlType::timestamp(3)}};
  static const InputSchema all{fields, fields, std::vector(fields.size(), true), {}};
  return all;
}

std::vector<Batch> decode(const std::string& padded) {
  InlineRunner runner;
  std::string_view text(padded.data(), padded.size() - text_padding);
  std::vector<Batch> batches;
  for (DecodedBatch& decoded : TextDecoder(schema(), {}, "").decode(text, true, runner).batches)
    batches.push_back(std::move(decoded.batch));
  return batches;
}

std::string padded_clicks(bool as_csv) { return Clicks{as_csv}.text(0, rows).append(text_padding, ' '); }

template <class Work>
void time_rows(benchmark::State& state, Work work) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(work());
  state.SetItemsProcessed(state.iterations() * rows);
}

void decode_json(benchmark::State& state) {
  time_rows(state, [text = padded_clicks(false)] { return decode(text); });
}

void decode_csv(benchmark::State& state) {
  time_rows(state, [text = padded_clicks(true)] { return decode(text); });
}

void split_by_key(benchmark::State& state) {
  const Exchange exchange(std::array{Expr::column_at(1, {TypeKind::bigint})}, {}, std::nullopt, false);
  time_rows(state, [&exchange, batches = decode(padded_clicks(false))] {
    ValueErrors errors;
    size_t count = 0;
    for (const Batch& batch : batches) count += exchange.split(batch, errors).rows.size();
    return count;
  });
}

void encode_for_log(benchmark::State& state) {
  StreamUpdate update;
  update.batches = decode(padded_clicks(false));
  time_rows(state, [&update] { return encode_update(update, {}); });
}

void write_csv(benchmark::State& state) {
  InlineRunner runner;
  time_rows(state, [&runner, writer = RowWriter(schema().fields, {}), batches = decode(padded_clicks(false))] {
    return writer.render(batches, &RowWriter::append_csv, '\n', runner);
  });
}

BENCHMARK(decode_json);
BENCHMARK(decode_csv);
BENCHMARK(split_by_key);
BENCHMARK(encode_for_log);
BENCHMARK(write_csv);

}  // namespace
}  // namespace weir::bench
