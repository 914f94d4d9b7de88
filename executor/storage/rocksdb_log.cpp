#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/write_batch.h>

#include "executor/column/bytes.h"
#include "executor/storage/commit_codec.h"
#include "executor/storage/log.h"
#include "parser/user_error.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view version_key = "m:version";
constexpr std::string_view history_key = "m:history";

/// Big-endian, so that keys sort by number.
template <class Id>
std::string sortable(Id id) {
  std::string bytes;
  append_bytes(bytes, __builtin_bswap64(static_cast<uint64_t>(id)));
  return bytes;
}

std::string commit_key(LogPosition position) { return 'c' + sortable(position); }
std::string update_key(StreamId stream, LogPosition position) { return 's' + sortable(stream) + sortable(position); }

LogPosition position_in(const rocksdb::Slice& key) {
  if (key.size() <= sizeof(uint64_t)) throw DamagedRecord();
  return LogPosition{__builtin_bswap64(load<uint64_t>(key.data() + key.size() - sizeof(uint64_t)))};
}

/// Debian's RocksDB aborts when its own LOG file meets a full disk, so it gets none.
class SilentLogger final : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

class RocksdbLog final : public Log {
 public:
  RocksdbLog(const fs::path& data_folder, rocksdb::Env* env) : path_(data_folder / "log") {
    rocksdb::Options options;
    if (env != nullptr) options.env = env;
    options.create_if_missing = true;
    options.info_log = std::make_shared<SilentLogger>();
    // The default drops everything after a damaged record in silence. A torn last write was never acknowledged.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
    options.compression = rocksdb::kLZ4Compression;
    options.write_buffer_size = size_t{32} << 20U;
    // Rows are written once and read in order, so compaction should move their keys and leave them be.
    options.enable_blob_files = true;
    options.min_blob_size = 4096;
    options.blob_compression_type = rocksdb::kLZ4Compression;
    create_folders(*options.env);

    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(options, path_, &opened);
    db_.reset(opened);
    if (status.IsIOError() && status.ToString().find("/LOCK") != std::string::npos &&
        status.ToString().find("lock") != std::string::npos) {
      throw UserError(ErrorCode::storage,
                      fmt::format("another Weir server is using the data folder '{}'", data_folder.string()));
    }
    check(status);
    read_or_write_identity();
  }

  const std::string& history() const override { return history_; }
  bool is_durable() const override { return true; }

  void append(const Commit& commit) override {
    rocksdb::WriteBatch batch;
    check(batch.Put(commit_key(commit.position), encode_commit(commit)));
    for (const StreamUpdate& update : commit.updates)
      check(batch.Put(update_key(update.stream, commit.position), encode_update(update, commit.clock)));
    write(batch);
  }

  void replay(const std::function<void(const Commit&)>& visit) const override {
    LogPosition expected{1};
    scan(commit_key(expected), commit_key(LogPosition{UINT64_MAX}), [&](LogPosition position, std::string_view bytes) {
      if (position != expected) throw DamagedRecord();
      Commit commit = decode_commit(bytes, position);
      for (StreamUpdate& update : commit.updates) {
        const auto stored = get(update_key(update.stream, position));
        if (!stored) throw DamagedRecord();
        update = decode_update(*stored, update.stream, position).first;
      }
      visit(commit);
      expected = next(position);
      return true;
    });
  }

  void read(StreamId stream, LogPosition first, LogPosition last, const UpdateVisitor& visit) const override {
    scan(update_key(stream, first), update_key(stream, last), [&](LogPosition position, std::string_view bytes) {
      const auto [update, clock] = decode_update(bytes, stream, position);
      return visit(update, position, clock);
    });
  }

 private:
  UserError failure(const std::string& cause) const {
    return {ErrorCode::storage, fmt::format("the log in '{}': {}", path_.string(), cause)};
  }

  void check(const rocksdb::Status& status) const {
    if (!status.ok()) throw failure(status.ToString());
  }

  /// Each new folder is synced into its parent, or a power cut could take the log with it.
  void create_folders(rocksdb::Env& env) const {
    fs::path folder;
    for (const fs::path& part : fs::absolute(path_)) {
      folder /= part;
      if (env.FileExists(folder).ok()) continue;
      check(env.CreateDirIfMissing(folder));
      std::unique_ptr<rocksdb::Directory> parent;
      check(env.NewDirectory(folder.parent_path(), &parent));
      check(parent->Fsync());
    }
  }

  std::optional<std::string> get(std::string_view key) const {
    std::string value;
    const rocksdb::Status status = db_->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value;
  }

  void write(rocksdb::WriteBatch& batch) {
    rocksdb::WriteOptions options;
    options.sync = true;
    check(db_->Write(options, &batch));
  }

  void read_or_write_identity() {
    const std::string supported = std::to_string(log_format_version);
    if (const auto version = get(version_key)) {
      if (*version != supported)
        throw failure(
            fmt::format("it was written by a newer Weir, in format {}; this one knows {}", *version, supported));
      history_ = get(history_key).value_or("");
      return;
    }
    if (db_->GetLatestSequenceNumber() != 0) throw failure("it has no format version, so it is damaged or not Weir's");
    history_ = new_history();
    rocksdb::WriteBatch batch;
    check(batch.Put(version_key, supported));
    check(batch.Put(history_key, history_));
    write(batch);
  }

  void scan(const std::string& first, const std::string& last,
            const std::function<bool(LogPosition, std::string_view)>& visit) const try {
    const std::string limit = last + '\0';
    const rocksdb::Slice upper_bound(limit);
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    options.iterate_upper_bound = &upper_bound;
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options));
    for (at->Seek(first); at->Valid(); at->Next()) {
      if (!visit(position_in(at->key()), at->value().ToStringView())) return;
    }
    check(at->status());
  } catch (const DamagedRecord&) {
    throw failure("a record is missing or damaged");
  }

  fs::path path_;
  std::unique_ptr<rocksdb::DB> db_;
  std::string history_;
};

}  // namespace

std::unique_ptr<Log> open_durable_log(const fs::path& data_folder, rocksdb::Env* env) {
  return std::make_unique<RocksdbLog>(data_folder, env);
}

}  // namespace weir
