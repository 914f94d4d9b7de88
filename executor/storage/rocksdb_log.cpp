#include <fmt/core.h>
#include <rocksdb/write_batch.h>

#include "executor/platform/random_name.h"
#include "executor/storage/commit_codec.h"
#include "executor/storage/log.h"
#include "executor/storage/log_database.h"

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

class RocksdbLog final : public Log {
 public:
  RocksdbLog(const fs::path& data_folder, rocksdb::Env* env) : database_(data_folder, env) { read_or_write_identity(); }

  const std::string& history() const override { return history_; }
  bool is_durable() const override { return true; }

  void append(std::span<const Commit> commits) override {
    rocksdb::WriteBatch batch;
    for (const Commit& commit : commits) {
      check(batch.Put(commit_key(commit.position), encode_commit(commit)));
      for (const StreamUpdate& update : commit.updates)
        check(batch.Put(update_key(update.stream, commit.position), encode_update(update, commit.clock)));
    }
    // From its first new record on, an older release must refuse the log.
    if (is_of_older_version_) check(batch.Put(version_key, std::to_string(log_format_version)));
    database_.write(batch);
    is_of_older_version_ = false;
  }

  void reopen() override { database_.reopen(); }

  void trim(const LogNeeds& needs) override {
    std::vector<std::pair<std::string, std::string>> ranges = unneeded_updates(needs);
    // Until some rows are gone, all state can still be rebuilt from the first commit.
    if (ranges.empty()) return;
    ranges.emplace_back(commit_key({}), commit_key(needs.position));
    rocksdb::WriteBatch batch;
    for (const auto& [first, limit] : ranges) check(batch.DeleteRange(first, limit));
    database_.write(batch);
    database_.reclaim(ranges);
  }

  uint64_t free_bytes() const override {
    uint64_t bytes = 0;
    const RocksdbFolder& folder = database_.folder();
    return folder.env().GetFreeSpace(folder.path(), &bytes).ok() ? bytes : UINT64_MAX;
  }

  void replay(LogPosition after, const std::function<void(const Commit&)>& visit) const override {
    if (after != LogPosition{} && !get(commit_key(after))) throw failure("it ends before the checkpoint");
    LogPosition expected = next(after);
    scan(commit_key(expected), commit_key(LogPosition{UINT64_MAX}), [&](LogPosition position, std::string_view bytes) {
      if (position != expected && expected == next({}))
        throw failure("its start has been trimmed, and the checkpoint that stood for it is gone; restore a savepoint");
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

  std::vector<ViewStop> stops(LogPosition after) const override {
    std::vector<ViewStop> all;
    scan(commit_key(next(after)), commit_key(LogPosition{UINT64_MAX}),
         [&](LogPosition position, std::string_view bytes) {
           for (ViewStop& stop : decode_commit(bytes, position).stops) all.push_back(std::move(stop));
           return true;
         });
    return all;
  }

  void read(StreamId stream, LogPosition first, LogPosition last, const UpdateVisitor& visit) const override {
    scan(update_key(stream, first), update_key(stream, last), [&](LogPosition position, std::string_view bytes) {
      const auto [update, clock] = decode_update(bytes, stream, position);
      return visit(update, position, clock);
    });
  }

 private:
  UserError failure(const std::string& cause) const { return database_.folder().failure(cause); }
  void check(const rocksdb::Status& status) const { database_.folder().check(status); }

  std::optional<std::string> get(std::string_view key) const {
    std::string value;
    const rocksdb::Status status = database_.get()->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value;
  }

  std::vector<std::pair<std::string, std::string>> unneeded_updates(const LogNeeds& needs) const {
    std::vector<std::pair<std::string, std::string>> ranges;
    const std::shared_ptr<rocksdb::DB> db = database_.get();
    const std::unique_ptr<rocksdb::Iterator> at(db->NewIterator({}));
    for (at->Seek(update_key({}, {})); at->Valid() && at->key().size() == update_key({}, {}).size();) {
      const StreamId stream{unsorted(at->key().data() + 1)};
      if (position_in(at->key()) < needs.first_of(stream))
        ranges.emplace_back(update_key(stream, {}), update_key(stream, needs.first_of(stream)));
      at->Seek(update_key(stream, LogPosition{UINT64_MAX}));
    }
    check(at->status());
    return ranges;
  }

  void read_or_write_identity() {
    if (const auto text = get(version_key)) {
      const uint64_t version = std::strtoull(text->c_str(), nullptr, 10);
      if (version < first_released_log_version || version > log_format_version)
        throw failure(unknown_format("it", version, log_format_version));
      is_of_older_version_ = version < log_format_version;
      history_ = get(history_key).value_or("");
      return;
    }
    if (database_.get()->GetLatestSequenceNumber() != 0)
      throw failure("it has no format version, so it is damaged or not Weir's");
    history_ = random_name();
    rocksdb::WriteBatch batch;
    check(batch.Put(version_key, std::to_string(log_format_version)));
    check(batch.Put(history_key, history_));
    database_.write(batch);
  }

  void scan(const std::string& first, const std::string& last,
            const std::function<bool(LogPosition, std::string_view)>& visit) const try {
    const std::string limit = last + '\0';
    const rocksdb::Slice upper_bound(limit);
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    options.iterate_upper_bound = &upper_bound;
    const std::shared_ptr<rocksdb::DB> db = database_.get();
    const std::unique_ptr<rocksdb::Iterator> at(db->NewIterator(options));
    for (at->Seek(first); at->Valid(); at->Next()) {
      if (!visit(position_in(at->key()), at->value().ToStringView())) return;
    }
    check(at->status());
  } catch (const DamagedRecord&) {
    throw failure("a record is missing or damaged");
  }

  LogDatabase database_;
  std::string history_;
  bool is_of_older_version_ = false;
};

}  // namespace

std::unique_ptr<Log> open_durable_log(const fs::path& data_folder, rocksdb::Env* env) {
  return std::make_unique<RocksdbLog>(data_folder, env);
}

}  // namespace weir
