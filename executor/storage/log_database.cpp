#include "executor/storage/log_database.h"

#include <fmt/core.h>

#include "executor/column/byte_codec.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// How far a database has come. Neither number ever falls.
struct Mark {
  uint64_t sequence = 0;
  /// The write-ahead logs before this one are in table files.
  uint64_t first_log = 0;

  static Mark of(rocksdb::DB& db) {
    return {db.GetLatestSequenceNumber(), integer_property(db, rocksdb::DB::Properties::kMinLogNumberToKeep)};
  }

  std::string bytes() const {
    const std::string numbers = sortable(sequence) + sortable(first_log);
    return numbers + sortable(hash_bytes(numbers));
  }
};

}  // namespace

LogDatabase::FolderLock::FolderLock(const RocksdbFolder& log) : env_(log.env()) {
  log.create();
  const rocksdb::Status status = env_.LockFile(log.path().parent_path() / "LOCK", &lock_);
  if (status.IsIOError() && status.ToString().find("open a file") == std::string::npos &&
      status.ToString().find("lock") != std::string::npos) {
    throw UserError(ErrorCode::storage, fmt::format("another Weir server is using the data folder '{}'",
                                                    log.path().parent_path().string()));
  }
  log.check(status);
  // The data folder may hold other things of the user's, so of its contents only Weir's own are touched.
  for (const char* part : {"", "LOCK", "SYNCED"}) restrict_to_owner(log.path().parent_path() / part);
}

LogDatabase::LogDatabase(const std::filesystem::path& data_folder, rocksdb::Env* env)
    : folder_("log", data_folder / "log", env), lock_(folder_), mark_path_(data_folder / "SYNCED") {
  folder_.check_before_opening();
  try {
    check_against_mark();
    open(true);
  } catch (const UserError& failure) {
    if (!cut_torn_manifest(failure)) throw;
    open(true);
  }
  if (!folder_.env().FileExists(mark_path_).ok())
    folder_.check(rocksdb::WriteStringToFile(&folder_.env(), "", mark_path_));
  folder_.check(folder_.env().NewRandomRWFile(mark_path_, &mark_, {}));
  folder_.keep_private();
}

rocksdb::Options LogDatabase::options() const {
  rocksdb::Options options = folder_.options();
  // Writing a larger one out, and deleting its write-ahead log, would hold up commits for longer.
  options.write_buffer_size = size_t{8} << 20U;
  options.max_write_buffer_number = 4;
  options.max_manifest_file_size = size_t{32} << 20U;
  // Rows are written once and read in order, so compaction should move their keys and leave them be.
  options.enable_blob_files = true;
  options.min_blob_size = 4096;
  options.blob_compression_type = rocksdb::kLZ4Compression;
  // This drops all that follows a bad record, which is right after a torn write and wrong after damage. The mark
  // tells the two apart.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // After a failure, only reopening tells what the log holds.
  options.max_bgerror_resume_count = 0;
  return options;
}

void LogDatabase::open(bool for_writing) {
  db_.reset();
  rocksdb::Options settings = options();
  settings.create_if_missing = for_writing;
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = for_writing ? rocksdb::DB::Open(settings, folder_.path(), &opened)
                                             : rocksdb::DB::OpenForReadOnly(settings, folder_.path(), &opened);
  if (!status.ok() && !status.IsIOError()) folder_.check_table_files();
  folder_.check(status);
  db_.reset(opened);
}

/// Opening for writing would destroy what follows a damaged record, so this only reads.
void LogDatabase::check_against_mark() {
  std::string bytes;
  rocksdb::ReadFileToString(&folder_.env(), mark_path_, &bytes).PermitUncheckedError();
  if (bytes.size() < sizeof(Mark)) return;
  const Mark mark{unsorted(bytes.data()), unsorted(bytes.data() + sizeof(uint64_t))};
  if (bytes != mark.bytes()) return;
  open(false);
  if (const Mark found = Mark::of(*db_); found.sequence >= mark.sequence && found.first_log >= mark.first_log) return;
  std::vector<std::string> suspects = folder_.children();
  std::erase_if(suspects,
                [](const std::string& name) { return !name.ends_with(".log") && !name.starts_with("MANIFEST"); });
  throw folder_.failure(fmt::format("writes that were acknowledged are missing, so a file is gone or damaged ({})",
                                    joined(suspects, " or ")));
}

/// A power cut can leave zeros in place of the end of the manifest's last record. RocksDB takes that for damage, though
/// it drops a record that is only too short. Returns whether cutting the zeros off has made the log whole.
bool LogDatabase::cut_torn_manifest(const UserError& failure) {
  const std::string_view message = failure.what();
  std::string name;
  std::string bytes;
  rocksdb::ReadFileToString(&folder_.env(), folder_.path() / "CURRENT", &name).PermitUncheckedError();
  const std::filesystem::path path = folder_.path() / name.substr(0, name.find('\n'));
  if (message.find("checksum mismatch in file " + path.string()) == std::string_view::npos ||
      !rocksdb::ReadFileToString(&folder_.env(), path, &bytes).ok() || !bytes.ends_with('\0'))
    return false;
  std::filesystem::resize_file(path, bytes.find_last_not_of('\0') + 1);
  try {
    open(false);
    check_against_mark();
    return true;
  } catch (const UserError&) {
    std::filesystem::resize_file(path, bytes.size());
    return false;
  }
}

std::shared_ptr<rocksdb::DB> LogDatabase::get() const {
  const std::lock_guard lock(mutex_);
  if (!db_) throw folder_.failure("it could not be opened again after a failure");
  return db_;
}

void LogDatabase::write(rocksdb::WriteBatch& batch) {
  rocksdb::WriteOptions options;
  options.sync = true;
  const std::shared_ptr<rocksdb::DB> db = get();
  folder_.check(db->Write(options, &batch));
  const std::lock_guard lock(mutex_);
  mark_->Write(0, Mark::of(*db).bytes()).PermitUncheckedError();
}

void LogDatabase::reopen() {
  const std::lock_guard lock(mutex_);
  if (db_.use_count() > 1) throw folder_.failure("it cannot be opened again while it is being read");
  check_against_mark();
  try {
    open(true);
  } catch (const UserError&) {
    open(false);
    throw;
  }
}

void LogDatabase::reclaim(std::span<const std::pair<std::string, std::string>> ranges) {
  const std::shared_ptr<rocksdb::DB> db = get();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  for (const auto& [first, limit] : ranges) {
    const rocksdb::Slice begin(first);
    const rocksdb::Slice end(limit);
    folder_.check(db->CompactRange(options, &begin, &end));
  }
  // A file of rows goes when all of them have. Where streams share files that may take long, so once most of what is
  // there is dead, the rest is copied out.
  using Properties = rocksdb::DB::Properties;
  if (2 * integer_property(*db, Properties::kLiveBlobFileGarbageSize) <=
      integer_property(*db, Properties::kLiveBlobFileSize) + integer_property(*db, Properties::kLiveSstFilesSize))
    return;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
  options.blob_garbage_collection_age_cutoff = 1;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  folder_.check(db->CompactRange(options, nullptr, nullptr));
}

}  // namespace weir
