#include "executor/operator/exchange.h"

#include <utility>

namespace weir {
namespace {

/// One key group while a batch is split.
struct GroupCursor {
  /// The place of its next row in the low half, and of that row's key in the high half, so one addition moves both.
  uint64_t next = 0;
  uint64_t last_hash = 0;
};

constexpr uint64_t step_for(size_t key_bytes) { return uint64_t{key_bytes} << 32U | 1U; }

}  // namespace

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

  KeyedBatch result;
  const auto hashes = std::make_unique_for_overwrite<uint64_t[]>(rows.size());
  const uint64_t mask = keys_.has_keys() ? UINT64_MAX : UINT32_MAX;
  std::array<GroupCursor, key_group_count> groups{};
  for (size_t i = 0; i < rows.size(); ++i) {
    hashes[i] = hash_bytes(keys[i]) & mask;
    groups[static_cast<size_t>(key_group_of(hashes[i]))].next += step_for(keys[i].size());
  }
  uint64_t total = 0;
  for (size_t group = 0; group < key_group_count; ++group) {
    total += std::exchange(groups[group].next, total);
    result.starts[group + 1] = static_cast<Row>(total);
  }

  result.rows.resize(rows.size());
  result.keys.resize(keys.bytes());
  const auto order = std::make_unique_for_overwrite<Row[]>(rows.size());
  KeyedRow* const keyed = result.rows.data();
  char* const key_bytes = result.keys.data();
  const int64_t* times = time_ ? batch.columns[*time_]->values<int64_t>() : nullptr;
  WatermarkCursor watermarks(judges_rows_ ? batch : result.source);
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t hash = hashes[i];
    const std::string_view key = keys[i];
    const Row row = rows[i];
    GroupCursor& group = groups[static_cast<size_t>(key_group_of(hash))];
    const auto place = static_cast<Row>(group.next);
    auto offset = static_cast<uint32_t>(group.next >> 32U);
    if (std::exchange(group.last_hash, hash) == hash &&
        place != result.starts[static_cast<size_t>(key_group_of(hash))] && keyed[place - 1].key_size == key.size() &&
        same_bytes(key_bytes + keyed[place - 1].key_offset, key.data(), key.size())) {
      offset = keyed[place - 1].key_offset;
      group.next += step_for(0);
    } else {
      group.next += step_for(key.size());
      copy_bytes(key_bytes + offset, key);
    }
    keyed[place] = {instant_at(times != nullptr ? times[row] : 0),
                    watermarks.before(row),
                    static_cast<uint32_t>(hash),
                    offset,
                    static_cast<uint32_t>(key.size()),
                    row};
    order[place] = row;
  }
  for (const EvaluatorPtr& input : inputs_)
    result.inputs.push_back(input ? gather(*input->evaluate(batch, rows, errors), {order.get(), rows.size()})
                                  : nullptr);
  result.source = std::move(batch);
  return result;
}

}  // namespace weir
