#include "executor/storage/commit_codec.h"

#include "executor/storage/column_codec.h"

namespace weir {
namespace {

// The flags of a commit. Version 2 of the log has only the first.
constexpr uint8_t has_first_definition = 1;
constexpr uint8_t has_definition = 2;
constexpr uint8_t has_run = 4;
constexpr uint8_t has_stops = 8;
constexpr uint8_t settles_views = 16;

void write_batch(ByteWriter& out, const Batch& batch) {
  out.count(batch.size);
  out.fixed(batch.stamp.ordinal);
  out.count(batch.watermarks.size());
  for (const WatermarkStep& step : batch.watermarks) {
    out.fixed(step.from);
    out.fixed(step.watermark);
  }
  out.count(batch.columns.size());
  for (const ColumnPtr& column : batch.columns) write_column(out, *column);
}

Batch read_batch(ByteReader& in, LogPosition position) {
  Batch batch{in.count()};
  if (batch.size == 0 || batch.size > max_batch_rows) throw DamagedRecord();
  batch.stamp = {position, in.fixed<uint64_t>()};
  batch.watermarks.resize(in.count());
  for (WatermarkStep& step : batch.watermarks) step = {in.fixed<Row>(), in.time()};
  batch.columns.resize(in.count());
  for (ColumnPtr& column : batch.columns) column = read_column(in, batch.size);
  return batch;
}

}  // namespace

void write(ByteWriter& out, const Definition& definition) {
  out.text(definition.sql);
  out.text(definition.zone);
  out.text(definition.folder);
  out.fixed(definition.author, definition.dialect, definition.sql_dialect, definition.state_lifetime);
  out.text(definition.original_sql);
}

Definition read_first_definition(ByteReader& in) {
  return {in.string(), in.string(), in.string(), Definition::Author::user, 1};
}

Definition read_definition(ByteReader& in) {
  Definition definition = read_first_definition(in);
  in.fixed_into(definition.author, definition.dialect, definition.sql_dialect, definition.state_lifetime);
  definition.original_sql = in.string();
  if (definition.author > Definition::Author::weir || definition.dialect > definition.sql_dialect ||
      definition.sql_dialect > present_dialect || definition.state_lifetime < Duration{} ||
      definition.state_lifetime > longest_interval)
    throw DamagedRecord();
  return definition;
}

void write(ByteWriter& out, const PartitionState& partition) {
  out.text(partition.name);
  out.fixed(partition.watermark);
  out.fixed<uint8_t>(partition.is_gone ? 2 : partition.idle ? 1 : 0);
}

PartitionState read_partition(ByteReader& in) {
  PartitionState partition{in.string(), in.time()};
  const auto state = in.fixed<uint8_t>();
  partition.idle = state > 0;
  partition.is_gone = state > 1;
  return partition;
}

void write(ByteWriter& out, const RejectedRow& row) {
  out.fixed(row.line);
  out.text(row.message);
  out.text(row.raw);
}

RejectedRow read_rejected_row(ByteReader& in) { return {in.fixed<uint64_t>(), in.string(), in.string()}; }

void write(ByteWriter& out, const Receipt& receipt) {
  const IngestReply& reply = receipt.reply;
  out.text(receipt.key);
  out.fixed(receipt.fingerprint, reply.accepted, reply.duplicates, reply.rejected);
  out.count(reply.errors.size());
  for (const RejectedRow& row : reply.errors) write(out, row);
  out.count(reply.notices.size());
  for (const std::string& notice : reply.notices) out.text(notice);
}

Receipt read_receipt(ByteReader& in) {
  Receipt receipt{in.string()};
  IngestReply& reply = receipt.reply;
  in.fixed_into(receipt.fingerprint, reply.accepted, reply.duplicates, reply.rejected);
  reply.errors.resize(in.count());
  for (RejectedRow& row : reply.errors) row = read_rejected_row(in);
  reply.notices.resize(in.count());
  for (std::string& notice : reply.notices) notice = in.string();
  return receipt;
}

uint64_t stored_bytes(const StreamUpdate& update) {
  uint64_t bytes = 0;
  for (const RejectedRow& row : update.rejected) bytes += row.message.size() + row.raw.size();
  for (const Batch& batch : update.batches) {
    for (const ColumnPtr& column : batch.columns) bytes += column ? value_bytes(*column) : 0;
  }
  return bytes;
}

std::string encode_commit(const Commit& commit) {
  ByteWriter out;
  out.fixed(commit.clock);
  out.fixed(static_cast<uint8_t>((commit.definition ? has_definition : 0) | (commit.run.empty() ? 0 : has_run) |
                                 (commit.stops.empty() ? 0 : has_stops) | (commit.settles_views ? settles_views : 0)));
  if (!commit.run.empty()) out.text(commit.run);
  if (commit.definition) {
    write(out, *commit.definition);
    out.count(commit.starts.size());
    for (const ViewStart& start : commit.starts) out.fixed(start);
  }
  if (!commit.stops.empty()) out.count(commit.stops.size());
  for (const ViewStop& stop : commit.stops) {
    out.text(stop.name);
    out.fixed(stop.position);
    out.flag(stop.has_passed_limit);
    out.text(stop.reason);
  }
  out.count(commit.updates.size());
  for (const StreamUpdate& update : commit.updates) out.fixed(update.stream);
  return out.take();
}

Commit decode_commit(std::string_view bytes, LogPosition position) {
  ByteReader in(bytes);
  Commit commit{position, in.fixed<Instant>(), std::nullopt, {}};
  const auto flags = in.fixed<uint8_t>();
  commit.settles_views = (flags & settles_views) != 0;
  if ((flags & has_run) != 0) commit.run = in.string();
  if ((flags & (has_first_definition | has_definition)) != 0) {
    commit.definition = (flags & has_definition) != 0 ? read_definition(in) : read_first_definition(in);
    commit.starts.resize(in.count());
    for (ViewStart& start : commit.starts) in.fixed_into(start);
  }
  commit.stops.resize((flags & has_stops) != 0 ? in.count() : 0);
  for (ViewStop& stop : commit.stops) stop = {in.string(), in.fixed<LogPosition>(), in.flag(), in.string()};
  commit.updates.resize(in.count());
  for (StreamUpdate& update : commit.updates) update.stream = in.fixed<StreamId>();
  in.expect_end();
  return commit;
}

std::string encode_update(const StreamUpdate& update, Instant clock) {
  ByteWriter out;
  out.reserve(count_bytes(update.batches) / 2);
  out.fixed(clock);
  out.flag(update.restarts);
  out.fixed(update.watermark);
  out.fixed(update.duplicates);
  out.count(update.partitions.size());
  for (const PartitionState& partition : update.partitions) write(out, partition);
  out.count(update.rejected.size());
  for (const RejectedRow& row : update.rejected) write(out, row);
  out.count(update.receipts.size());
  for (const Receipt& receipt : update.receipts) write(out, receipt);
  out.count(update.batches.size());
  for (const Batch& batch : update.batches) write_batch(out, batch);
  for (const auto& [key, value] : update.offsets) {
    out.text(key);
    out.text(value);
  }
  return out.take();
}

std::pair<StreamUpdate, Instant> decode_update(std::string_view bytes, StreamId stream, LogPosition position) {
  ByteReader in(bytes);
  const Instant clock = in.time();
  StreamUpdate update;
  update.stream = stream;
  update.restarts = in.flag();
  update.watermark = in.time();
  update.duplicates = in.fixed<uint64_t>();
  update.partitions.resize(in.count());
  for (PartitionState& partition : update.partitions) partition = read_partition(in);
  update.rejected.resize(in.count());
  for (RejectedRow& row : update.rejected) row = read_rejected_row(in);
  update.receipts.resize(in.count());
  for (Receipt& receipt : update.receipts) receipt = read_receipt(in);
  update.batches.resize(in.count());
  for (Batch& batch : update.batches) batch = read_batch(in, position);
  while (!in.rest().empty()) update.offsets.insert({in.string(), in.string()});
  return {std::move(update), clock};
}

}  // namespace weir
