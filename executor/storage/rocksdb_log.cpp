#include <fmt/core.h>
#include <rocksdb/write_batch.h>

#include "executor/storage/commit_codec.h"
#include "executor/storage/log.h"
#include "executor/storage/rocksdb_folder.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view version_key = "m:version";
constexpr std::string_view history_key = "m:history";

std::string commit_key(LogPosition position) { return 'c' + sortable(position); }
std::string update_key(StreamId stream, LogPosition position) { return 's' + sortable(stream) + sortable(position); }

LogPosition position_in(const rocksdb::Slice& key) {
  if (key.size() <= sizeof(uint64_t)) throw DamagedRecord();
  return LogPosition{unsorted(key.data() + key.size() - sizeof(uint64_t))};
}

/// Keeps other processes out of a data folder.
class FolderLock {
 public:
  explicit FolderLock(const RocksdbFolder& log) : env_(log.env()) {
    log.create();
    const rocksdb::Status status = env_.LockFile(log.path().parent_path() / "LOCK", &lock_);
    if (status.IsIOError() && status.ToString().find("open a file") == std::string::npos &&
        status.ToString().find("lock") != std::string::npos) {
      throw UserError(ErrorCode::storage, fmt::format("another Weir server is using the data folder '{}'",
                                                      log.path().parent_path().string()));
    }
    log.check(status);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { env_.UnlockFile(lock_).PermitUncheckedError(); }

 private:
  rocksdb::Env& env_;
  rocksdb::FileLock* lock_ = nullptr;
};

class RocksdbLog final : public Log {
 public:
  RocksdbLog(const fs::path& data_folder, rocksdb::Env* env)
      : folder_("log", data_folder / "log", env), lock_(folder_) {
    rocksdb::Options options = folder_.options();
    options.write_buffer_size = size_t{32} << 20U;
    // Rows are written once and read in order, so compaction should move their keys and leave them be.
    options.enable_blob_files = true;
    options.min_blob_size = 4096;
    options.blob_compression_type = rocksdb::kLZ4Compression;
    // This drops all that follows a bad record, which is right after a torn write and wrong after damage. The mark
    // tells the two apart.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
    folder_.check_current_file();
    check_against_mark(options);

    options.create_if_missing = true;
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(options, folder_.path(), &opened);
    db_.reset(opened);
    check(status);
    if (!folder_.env().FileExists(mark_path()).ok()) check(rocksdb::WriteStringToFile(&folder_.env(), "", mark_path()));
    check(folder_.env().NewRandomRWFile(mark_path(), &mark_, {}));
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

  uint64_t free_bytes() const override {
    uint64_t bytes = 0;
    return folder_.env().GetFreeSpace(folder_.path(), &bytes).ok() ? bytes : UINT64_MAX;
  }

  void replay(LogPosition after, const std::function<void(const Commit&)>& visit) const override {
    if (after != LogPosition{} && !get(commit_key(after))) throw failure("it ends before the checkpoint");
    LogPosition expected = next(after);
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
  UserError failure(const std::string& cause) const { return folder_.failure(cause); }
  void check(const rocksdb::Status& status) const { folder_.check(status); }

  /// The mark is how far the log was known to be on disk. It is not synced, so it may be behind, but is never ahead.
  fs::path mark_path() const { return folder_.path().parent_path() / "SYNCED"; }

  static std::string mark_of(uint64_t sequence) {
    return sortable(sequence) + sortable(hash_bytes(sortable(sequence)));
  }

  /// Opening for writing would destroy what follows a damaged record, so this only reads.
  void check_against_mark(const rocksdb::Options& options) const {
    std::string mark;
    rocksdb::ReadFileToString(&folder_.env(), mark_path(), &mark).PermitUncheckedError();
    if (mark.size() < sizeof(uint64_t) || mark != mark_of(unsorted(mark.data()))) return;
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder_.path(), &opened);
    const std::unique_ptr<rocksdb::DB> reader(opened);
    check(status);
    if (reader->GetLatestSequenceNumber() >= unsorted(mark.data())) return;
    std::vector<std::string> suspects = folder_.children();
    std::erase_if(suspects,
                  [](const std::string& name) { return !name.ends_with(".log") && !name.starts_with("MANIFEST"); });
    throw failure(fmt::format("writes that were acknowledged are missing, so a file is gone or damaged ({})",
                              joined(suspects, " or ")));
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
    mark_->Write(0, mark_of(db_->GetLatestSequenceNumber())).PermitUncheckedError();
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

  RocksdbFolder folder_;
  FolderLock lock_;
  std::unique_ptr<rocksdb::RandomRWFile> mark_;
  std::unique_ptr<rocksdb::DB> db_;
  std::string history_;
};

}  // namespace

std::unique_ptr<Log> open_durable_log(const fs::path& data_folder, rocksdb::Env* env) {
  return std::make_unique<RocksdbLog>(data_folder, env);
}

}  // namespace weir
