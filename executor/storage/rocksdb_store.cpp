#include "executor/storage/rocksdb_store.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <mutex>

#include "executor/platform/random_name.h"
#include "executor/storage/rocksdb_folder.h"
#include "executor/storage/sorted_writes.h"
#include "executor/storage/wide_key_blocks.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_prefix = "checkpoint-";
constexpr std::string_view temporary_prefix = "weir-spill-";

std::string checkpoint_name(uint64_t checkpoint) { return fmt::format("{}{}", checkpoint_prefix, checkpoint); }

/// 0 if `name` is not that of a finished checkpoint.
uint64_t checkpoint_named(std::string_view name) {
  uint64_t number = 0;
  if (name.starts_with(checkpoint_prefix)) std::from_chars(name.begin() + checkpoint_prefix.size(), name.end(), number);
  return name == checkpoint_name(number) ? number : 0;
}

/// RocksDB takes a damaged end of its manifest for a torn write, and opens what it had before. So a checkpoint has this
/// file, with the manifest's hash.
constexpr std::string_view seal_name = "SEAL";

std::string manifest_in(const RocksdbFolder& checkpoint) {
  const std::vector<std::string> names = checkpoint.children();
  const auto found = std::ranges::find_if(names, [](const std::string& name) { return name.starts_with("MANIFEST"); });
  if (found == names.end()) throw checkpoint.failure("its MANIFEST is gone");
  return *found;
}

std::string contents_of(const RocksdbFolder& folder, std::string_view name) {
  std::string bytes;
  folder.check(rocksdb::ReadFileToString(&folder.env(), folder.path() / name, &bytes));
  return bytes;
}

std::string seal_for(const RocksdbFolder& checkpoint) {
  return sortable(hash_bytes(contents_of(checkpoint, manifest_in(checkpoint))));
}

/// A database that nothing needs once it is closed. Its checkpoints are links to its files, in folders beside it.
struct WorkingCopy {
  WorkingCopy(RocksdbFolder parent_folder, std::string own_name)
      : parent(std::move(parent_folder)), name(std::move(own_name)) {}
  WorkingCopy(const WorkingCopy&) = delete;
  WorkingCopy& operator=(const WorkingCopy&) = delete;

  ~WorkingCopy() {
    db.reset();
    parent.remove(name);
  }

  void start_from(const std::string& checkpoint) {
    origin = checkpoint;
    rocksdb::Env& env = parent.env();
    RocksdbFolder("state", parent.path() / name, &env).create();
    const RocksdbFolder folder("checkpoint", parent.path() / origin, &env);
    folder.check_before_opening();
    if (contents_of(folder, seal_name) != seal_for(folder))
      throw folder.failure(fmt::format("the file {} or {} is damaged", manifest_in(folder), seal_name));
    for (const std::string& file : folder.children()) {
      const fs::path from = parent.path() / origin / file;
      const fs::path to = parent.path() / name / file;
      // RocksDB never changes a table file, so the copy can share those.
      if (file.ends_with(".sst") && env.LinkFile(from, to).ok()) continue;
      check(rocksdb::WriteStringToFile(&env, contents_of(folder, file), to));
    }
  }

  void open() {
    rocksdb::BlockBasedTableOptions tables;
    tables.block_cache = rocksdb::NewLRUCache(size_t{32} << 20U);
    tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    // Indexes and filters grow with the state, so they are kept in parts, within the cache.
    tables.cache_index_and_filter_blocks = true;
    tables.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    tables.partition_filters = true;
    tables.flush_block_policy_factory = wide_key_blocks();

    rocksdb::Options options = parent.options();
    options.create_if_missing = origin.empty();
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
    options.write_buffer_size = size_t{16} << 20U;
    options.memtable_prefix_bloom_size_ratio = 0.02;
    options.memtable_whole_key_filtering = true;
    options.avoid_flush_during_shutdown = true;
    // Each checkpoint copies the manifest.
    options.max_manifest_file_size = size_t{256} << 10U;
    // In a temporary folder, other users could read it.
    mkdir((parent.path() / name).c_str(), S_IRWXU);
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(options, parent.path() / name, &opened);
    db.reset(opened);
    if (!status.ok() && !status.IsIOError() && !origin.empty())
      RocksdbFolder("checkpoint", parent.path() / origin, &parent.env()).check_table_files();
    check(status);
  }

  /// Damage is named where the user can still find it.
  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    std::string cause = status.ToString();
    for (size_t at = 0; !origin.empty() && !status.IsIOError() && (at = cause.find(name)) != std::string::npos;)
      cause.replace(at, name.size(), origin);
    throw parent.failure(cause);
  }

  RocksdbFolder parent;
  std::string name;
  std::string origin;
  std::unique_ptr<rocksdb::DB> db;
};

class RocksdbCursor final : public Store::Cursor {
 public:
  RocksdbCursor(std::shared_ptr<WorkingCopy> copy, std::string_view prefix, std::string_view from)
      : copy_(std::move(copy)), limit_(after_prefix(prefix)), upper_bound_(limit_) {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    if (!limit_.empty()) options.iterate_upper_bound = &upper_bound_;
    at_.reset(copy_->db->NewIterator(options));
    at_->Seek(std::string(prefix).append(from));
  }

  bool next() override {
    if (std::exchange(has_begun_, true) && at_->Valid()) at_->Next();
    if (!at_->Valid()) copy_->check(at_->status());
    return at_->Valid();
  }

  std::string_view key() const override { return at_->key().ToStringView(); }
  std::string_view value() const override { return at_->value().ToStringView(); }

 private:
  std::shared_ptr<WorkingCopy> copy_;
  std::string limit_;
  rocksdb::Slice upper_bound_;
  std::unique_ptr<rocksdb::Iterator> at_;
  bool has_begun_ = false;
};

class RocksdbStore final : public Store {
 public:
  explicit RocksdbStore(std::shared_ptr<WorkingCopy> copy) : copy_(std::move(copy)) {}

  fs::path scratch_folder() const override { return copy_->parent.path(); }

  std::optional<std::string> get(std::string_view key) override {
    std::string value;
    const rocksdb::Status status = db().Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    copy_->check(status);
    return value;
  }

  std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
    db();
    return std::make_unique<RocksdbCursor>(copy_, prefix, from);
  }

  void write(std::span<const StoreBatch> batches) override {
    constexpr size_t worth_a_file = size_t{1} << 20U;
    size_t bytes = 0;
    for (const StoreBatch& batch : batches) bytes += batch.bytes();
    if (bytes >= worth_a_file) {
      if (const SortedWrites sorted(batches); sorted.can_be_sorted()) {
        if (sorted.erases_by_prefix()) write_one_by_one(batches, true);
        return write_as_file(sorted);
      }
    }
    write_one_by_one(batches, false);
  }

  void persist(uint64_t checkpoint, const std::function<void(Store&)>& verify) override {
    const RocksdbFolder& parent = copy_->parent;
    const std::string name = checkpoint_name(checkpoint);
    rocksdb::Checkpoint* made = nullptr;
    copy_->check(rocksdb::Checkpoint::Create(&db(), &made));
    const RocksdbFolder unsealed("checkpoint", parent.path() / (name + ".new"), &parent.env());
    check_write(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(unsealed.path()));
    unsealed.check(rocksdb::WriteStringToFile(&parent.env(), seal_for(unsealed), unsealed.path() / seal_name, true));
    unsealed.sync();
    unsealed.keep_private();
    if (verify) verify_checkpoint(name + ".new", verify);
    unsealed.check(parent.env().RenameFile(unsealed.path(), parent.path() / name));
    parent.sync();
    for (const std::string& child : parent.children()) {
      if (child != name && child.starts_with(checkpoint_prefix)) parent.remove(child);
    }
  }

  bool reclaim() override {
    constexpr uint64_t least_bytes = uint64_t{64} << 10U;
    using Properties = rocksdb::DB::Properties;
    const uint64_t bytes = integer_property(db(), Properties::kLiveSstFilesSize);
    if (bytes < least_bytes ||
        (2 * erased_bytes_ <= bytes && erased_keys_ <= integer_property(db(), Properties::kEstimateNumKeys)))
      return false;
    erased_bytes_ = erased_keys_ = 0;
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    check_write(db().CompactRange(options, nullptr, nullptr));
    return true;
  }

 private:
  void write_one_by_one(std::span<const StoreBatch> batches, bool only_prefix_erasures) {
    constexpr size_t most_bytes = size_t{1} << 20U;
    rocksdb::WriteBatch writes;
    std::string whole;
    const auto add = [&](StoreBatch::Op op, std::string_view prefix, std::string_view key, std::string_view value) {
      if (only_prefix_erasures && op != StoreBatch::Op::erase_prefix) return;
      if (writes.GetDataSize() > most_bytes) commit(writes);
      whole.assign(prefix).append(key);
      if (op == StoreBatch::Op::erase_prefix) return erase_prefix(whole, writes);
      if (op == StoreBatch::Op::erase) ++erased_keys_;
      copy_->check(op == StoreBatch::Op::put ? writes.Put(whole, value) : writes.Delete(whole));
    };
    for (const StoreBatch& batch : batches) batch.for_each(add);
    if (writes.Count() > 0) commit(writes);
  }

  void write_as_file(const SortedWrites& writes) {
    const std::string path = copy_->parent.path() / copy_->name / ("incoming-" + random_name());
    const auto remove = [this](const std::string* file) {
      copy_->parent.env().DeleteFile(*file).PermitUncheckedError();
    };
    const std::unique_ptr<const std::string, decltype(remove)> at_end(&path, remove);
    const rocksdb::Options options = db().GetOptions();
    rocksdb::SstFileWriter file(rocksdb::EnvOptions(options), options, nullptr, false);
    copy_->check(file.Open(path));
    bool is_empty = true;
    writes.for_each([&](std::string_view key, const std::string_view* value) {
      is_empty = false;
      if (value == nullptr) ++erased_keys_;
      copy_->check(value != nullptr ? file.Put(key, *value) : file.Delete(key));
    });
    if (is_empty) return;
    copy_->check(file.Finish());
    rocksdb::IngestExternalFileOptions ingestion;
    ingestion.move_files = true;
    ingestion.write_global_seqno = false;
    check_write(db().IngestExternalFile({path}, ingestion));
  }

  void verify_checkpoint(const std::string& name, const std::function<void(Store&)>& verify) const try {
    const auto copy = std::make_shared<WorkingCopy>(copy_->parent, "working-" + random_name());
    copy->start_from(name);
    RocksdbStore written(copy);
    verify(written);
  } catch (...) {
    copy_->parent.remove(name);
    throw;
  }

  rocksdb::DB& db() {
    if (!is_open_) {
      const std::lock_guard lock(opening_);
      if (!copy_->db) copy_->open();
      is_open_ = true;
    }
    return *copy_->db;
  }

  /// After a failure RocksDB refuses all writes until it is resumed.
  void check_write(const rocksdb::Status& status) {
    if (!status.ok()) db().Resume().PermitUncheckedError();
    copy_->check(status);
  }

  void commit(rocksdb::WriteBatch& writes) {
    rocksdb::WriteOptions options;
    options.disableWAL = true;
    options.memtable_insert_hint_per_batch = true;
    check_write(db().Write(options, &writes));
    writes.Clear();
  }

  /// Many range deletes slow every read, so a few keys are deleted one by one.
  void erase_prefix(std::string_view prefix, rocksdb::WriteBatch& writes) {
    constexpr size_t few = 256;
    const auto cursor = scan(prefix, "");
    for (size_t count = 0; cursor->next(); ++count) {
      if (count == few) return erase_range(prefix, after_prefix(prefix), writes);
      copy_->check(writes.Delete(cursor->key()));
      ++erased_keys_;
    }
  }

  void erase_range(std::string_view first, std::string_view limit, rocksdb::WriteBatch& writes) {
    const rocksdb::Range range(first, limit);
    uint64_t bytes = 0;
    db().GetApproximateSizes(&range, 1, &bytes).PermitUncheckedError();
    erased_bytes_ += bytes;
    copy_->check(writes.DeleteRange(first, limit));
  }

  std::shared_ptr<WorkingCopy> copy_;
  std::mutex opening_;
  std::atomic<bool> is_open_ = false;
  /// Since room was last reclaimed: keys erased one by one, and the bytes of ranges.
  std::atomic<uint64_t> erased_keys_ = 0;
  std::atomic<uint64_t> erased_bytes_ = 0;
};

/// Removes this user's temporary stores whose process was killed. One that runs holds its lock.
void remove_abandoned(const RocksdbFolder& parent) {
  std::error_code error;
  for (fs::directory_iterator at(parent.path(), error); at != fs::directory_iterator(); at.increment(error)) {
    const std::string name = at->path().filename();
    struct stat facts {};
    rocksdb::FileLock* lock = nullptr;
    if (!name.starts_with(temporary_prefix) || lstat(at->path().c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) ||
        facts.st_uid != geteuid() || !parent.env().FileExists(at->path() / "CURRENT").ok() ||
        !parent.env().LockFile(at->path() / "LOCK", &lock).ok())
      continue;
    parent.remove(name);
    parent.env().UnlockFile(lock).PermitUncheckedError();
  }
}

}  // namespace

OpenedStore open_durable_store(const fs::path& data_folder, rocksdb::Env* env) {
  const RocksdbFolder parent("state", data_folder / "state", env);
  parent.create();
  uint64_t latest = 0;
  for (const std::string& child : parent.children()) {
    latest = std::max(latest, checkpoint_named(child));
    if (checkpoint_named(child) == 0) parent.remove(child);
  }
  const auto copy = std::make_shared<WorkingCopy>(parent, "working-" + random_name());
  if (latest != 0) {
    copy->start_from(checkpoint_name(latest));
    copy->open();
  }
  return {std::make_unique<RocksdbStore>(copy), {latest, parent.path() / checkpoint_name(latest)}};
}

std::unique_ptr<Store> make_temporary_store() {
  std::error_code ignored;
  const RocksdbFolder parent("spilled state", fs::temp_directory_path(ignored), nullptr);
  remove_abandoned(parent);
  return std::make_unique<RocksdbStore>(
      std::make_shared<WorkingCopy>(parent, std::string(temporary_prefix) + random_name()));
}

}  // namespace weir
