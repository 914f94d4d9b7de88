#include "executor/storage/commit_codec.h"

#include "executor/column/bytes.h"

namespace weir {
namespace {

class Writer {
 public:
  template <class T>
  void fixed(T value) {
    append_bytes(bytes_, value);
  }
  void count(size_t value) { fixed(static_cast<uint32_t>(value)); }
  void flag(bool value) { fixed<uint8_t>(value ? 1 : 0); }
  void raw(const void* data, size_t size) { bytes_.append(static_cast<const char*>(data), size); }

  void text(std::string_view value) {
    count(value.size());
    bytes_ += value;
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view raw(size_t size) {
    if (size > bytes_.size()) throw DamagedRecord();
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T fixed() {
    return load<T>(raw(sizeof(T)).data());
  }
  bool flag() { return fixed<uint8_t>() != 0; }
  std::string_view text() { return raw(count()); }

  /// Of things that take at least a byte each.
  size_t count() {
    const size_t value = fixed<uint32_t>();
    if (value > bytes_.size()) throw DamagedRecord();
    return value;
  }

  void expect_end() const {
    if (!bytes_.empty()) throw DamagedRecord();
  }

 private:
  std::string_view bytes_;
};

void write_column(Writer& out, const Column& column) {
  out.fixed(column.storage());
  out.flag(column.may_have_nulls());
  for (Row row = 0; column.may_have_nulls() && row < column.size(); ++row) out.flag(column.is_null(row));
  column.visit([&]<class T>(const T* values) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (Row row = 0; row < column.size(); ++row) out.text(column.is_null(row) ? "" : values[row]);
    } else {
      out.raw(values, column.size() * sizeof(T));
    }
  });
}

ColumnPtr read_column(Reader& in, size_t size) {
  const auto storage = in.fixed<Storage>();
  if (storage > Storage::string) throw DamagedRecord();
  Column column(storage, size);
  if (in.flag()) std::memcpy(column.null_mask(), in.raw(size).data(), size);
  with_storage(storage, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (Row row = 0; row < size; ++row) column.set(row, in.text());
    } else {
      std::memcpy(column.values<T>(), in.raw(size * sizeof(T)).data(), size * sizeof(T));
    }
  });
  return share(std::move(column));
}

void write_batch(Writer& out, const Batch& batch) {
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

Batch read_batch(Reader& in, LogPosition position) {
  Batch batch{in.count()};
  if (batch.size == 0 || batch.size > max_batch_rows) throw DamagedRecord();
  batch.stamp = {position, in.fixed<uint64_t>()};
  batch.watermarks.resize(in.count());
  for (WatermarkStep& step : batch.watermarks) step = {in.fixed<Row>(), in.fixed<Instant>()};
  batch.columns.resize(in.count());
  for (ColumnPtr& column : batch.columns) column = read_column(in, batch.size);
  return batch;
}

}  // namespace

std::string encode_commit(const Commit& commit) {
  Writer out;
  out.fixed(commit.clock);
  out.flag(commit.definition.has_value());
  if (commit.definition) {
    out.text(commit.definition->sql);
    out.text(commit.definition->zone);
    out.text(commit.definition->folder);
  }
  out.count(commit.updates.size());
  for (const StreamUpdate& update : commit.updates) out.fixed(update.stream);
  return out.take();
}

Commit decode_commit(std::string_view bytes, LogPosition position) {
  Reader in(bytes);
  Commit commit{position, in.fixed<Instant>(), std::nullopt, {}};
  if (in.flag()) commit.definition = {std::string(in.text()), std::string(in.text()), std::string(in.text())};
  commit.updates.resize(in.count());
  for (StreamUpdate& update : commit.updates) update.stream = in.fixed<StreamId>();
  in.expect_end();
  return commit;
}

std::string encode_update(const StreamUpdate& update, Instant clock) {
  Writer out;
  out.fixed(clock);
  out.flag(update.restarts);
  out.fixed(update.watermark);
  out.fixed(update.duplicates);
  out.count(update.partitions.size());
  for (const PartitionState& partition : update.partitions) {
    out.text(partition.name);
    out.fixed(partition.watermark);
    out.flag(partition.idle);
  }
  out.count(update.rejected.size());
  for (const RejectedRow& row : update.rejected) {
    out.fixed(row.line);
    out.text(row.message);
    out.text(row.raw);
  }
  out.count(update.batches.size());
  for (const Batch& batch : update.batches) write_batch(out, batch);
  return out.take();
}

std::pair<StreamUpdate, Instant> decode_update(std::string_view bytes, StreamId stream, LogPosition position) {
  Reader in(bytes);
  const auto clock = in.fixed<Instant>();
  StreamUpdate update;
  update.stream = stream;
  update.restarts = in.flag();
  update.watermark = in.fixed<Instant>();
  update.duplicates = in.fixed<uint64_t>();
  update.partitions.resize(in.count());
  for (PartitionState& partition : update.partitions)
    partition = {std::string(in.text()), in.fixed<Instant>(), in.flag()};
  update.rejected.resize(in.count());
  for (RejectedRow& row : update.rejected) row = {in.fixed<uint64_t>(), std::string(in.text()), std::string(in.text())};
  update.batches.resize(in.count());
  for (Batch& batch : update.batches) batch = read_batch(in, position);
  in.expect_end();
  return {std::move(update), clock};
}

}  // namespace weir
