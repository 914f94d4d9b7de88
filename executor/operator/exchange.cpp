#include "executor/operator/exchange.h"

#include <utility>

namespace weir {

KeyEncoder::KeyEncoder(std::span<const Expr> keys) {
  for (const Expr& key : keys) keys_.push_back(compile(key));
}

EncodedRows KeyEncoder::encode(const Batch& batch, ValueErrors& errors) const {
  std::vector<ColumnPtr> columns;
  std::vector<const Column*> pointers;
  pointers.reserve(keys_.size());
  for (const EvaluatorPtr& key : keys_)
    pointers.push_back(columns.emplace_back(key->evaluate(batch, batch.rows(), errors)).get());
  return {pointers, batch.rows(), Encoding::key};
}

Exchange::Exchange(std::span<const Expr> keys, std::span<const std::optional<Expr>> inputs, std::optional<size_t> time,
                   bool judges_rows)
    : keys_(keys), time_(time), judges_rows_(judges_rows) {
  for (const std::optional<Expr>& input : inputs) inputs_.push_back(input ? compile(*input) : nullptr);
}

void Exchange::drop_timeless_rows(Batch& batch, ValueErrors& errors) const {
  if (!time_ || !batch.columns[*time_]->may_have_nulls()) return;
  std::vector<Row> timed(batch.rows().begin(), batch.rows().end());
  errors.add(ValueError::no_time, std::erase_if(timed, [&](Row row) { return batch.columns[*time_]->is_null(row); }));
  batch.selection = std::move(timed);
}

[[gnu::flatten]] KeyedBatch Exchange::split(Batch batch, ValueErrors& errors) const {
  drop_timeless_rows(batch, errors);
  const Rows rows = batch.rows();
  const EncodedRows keys = keys_.encode(batch, errors);
  if (keys.bytes() > UINT32_MAX) throw std::length_error("the keys of one batch are too long");

  const auto group_of = [this](uint64_t hash) {
    return keys_.has_keys() ? static_cast<size_t>(key_group_of(hash)) : 0;
  };
  KeyedBatch result;
  std::vector<uint64_t> hashes(rows.size());
  std::array<Row, key_group_count> next_row{};
  std::array<uint32_t, key_group_count> next_byte{};
  for (size_t i = 0; i < rows.size(); ++i) {
    hashes[i] = hash_bytes(keys[i]);
    ++next_row[group_of(hashes[i])];
    next_byte[group_of(hashes[i])] += static_cast<uint32_t>(keys[i].size());
  }
  uint32_t bytes = 0;
  for (size_t group = 0; group < key_group_count; ++group) {
    result.starts[group + 1] = result.starts[group] + std::exchange(next_row[group], result.starts[group]);
    bytes += std::exchange(next_byte[group], bytes);
  }

  result.rows.resize(rows.size());
  result.keys.resize(bytes);
  std::vector<Row> order(rows.size());
  const int64_t* times = time_ ? batch.columns[*time_]->values<int64_t>() : nullptr;
  WatermarkCursor watermarks(batch);
  std::array<size_t, key_group_count> last_index{};
  last_index.fill(SIZE_MAX);
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t group = group_of(hashes[i]);
    const Row place = next_row[group]++;
    const auto size = static_cast<uint32_t>(keys[i].size());
    const size_t last = std::exchange(last_index[group], i);
    const bool repeats = last < i && hashes[last] == hashes[i] && keys[last].size() == size &&
                         same_bytes(keys[last].data(), keys[i].data(), size);
    const uint32_t offset =
        repeats ? result.rows[place - 1].key_offset : std::exchange(next_byte[group], next_byte[group] + size);
    if (!repeats) copy_bytes(result.keys.data() + offset, keys[i]);
    result.rows[place] = {instant_at(times != nullptr ? times[rows[i]] : 0),
                          judges_rows_ ? watermarks.before(rows[i]) : start_of_time,
                          static_cast<uint32_t>(hashes[i]),
                          offset,
                          size,
                          rows[i]};
    order[place] = rows[i];
  }
  for (const EvaluatorPtr& input : inputs_)
    result.inputs.push_back(input ? gather(*input->evaluate(batch, rows, errors), order) : nullptr);
  result.source = std::move(batch);
  return result;
}

}  // namespace weir
