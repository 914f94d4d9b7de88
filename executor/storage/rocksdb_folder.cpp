#include "executor/storage/rocksdb_folder.h"

#include <fmt/core.h>
#include <rocksdb/convenience.h>

#include <algorithm>
#include <fstream>
#include <mutex>

#include "executor/storage/patient_env.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Debian's RocksDB aborts when its own LOG file meets a full disk, so it gets none.
class SilentLogger final : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

bool has_table_footer(const fs::path& table) {
  constexpr std::string_view magic = "\xF7\xCF\xF4\x85\xB7\x41\xE2\x88";
  std::string last(magic.size(), '\0');
  std::ifstream(table, std::ios::binary).seekg(-std::ssize(magic), std::ios::end).read(last.data(), std::ssize(last));
  return last == magic;
}

/// RocksDB parses a table file's properties before it checks them, and Debian's build aborts if their last bit, which
/// is never set, says that they have a hash index. They lie just before the block that the footer names first.
bool has_fatal_properties(const fs::path& table) {
  constexpr std::streamoff footer_bytes = 53;
  constexpr std::streamoff block_trailer_bytes = 5;
  std::ifstream file(table, std::ios::binary);
  file.seekg(1 - footer_bytes, std::ios::end);
  std::streamoff offset = 0;
  for (int shift = 0, byte = 0x80; byte >= 0x80 && shift < 56; shift += 7) {
    byte = file.get();
    offset += std::streamoff{byte & 0x7F} << shift;
  }
  return file.seekg(offset - block_trailer_bytes - 1).get() >= 0x80;
}

}  // namespace

RocksdbFolder::RocksdbFolder(std::string_view role, fs::path path, rocksdb::Env* env)
    : role_(role), path_(std::move(path)), env_(env != nullptr ? env : &patient_env()) {
  static std::once_flag once;
  std::call_once(once, [] { rocksdb::Env::Default()->SetAllowNonOwnerAccess(false); });
}

rocksdb::Options RocksdbFolder::options() const {
  rocksdb::Options options;
  options.env = env_;
  options.info_log = std::make_shared<SilentLogger>();
  options.compression = rocksdb::kLZ4Compression;
  options.max_file_opening_threads = 1;
  // Syncing a large file at once would hold up the log's syncs behind it.
  options.bytes_per_sync = size_t{256} << 10U;
  options.strict_bytes_per_sync = true;
  options.allow_fallocate = false;
  options.max_open_files = 1000;
  options.db_host_id = "";
  return options;
}

UserError RocksdbFolder::failure(const std::string& cause) const {
  return {ErrorCode::storage, fmt::format("the {} in '{}': {}", role_, path_.string(), cause)};
}

void RocksdbFolder::check(const rocksdb::Status& status) const {
  if (!status.ok()) throw failure(status.ToString());
}

void RocksdbFolder::check_before_opening() const {
  std::string current;
  if (!rocksdb::ReadFileToString(env_, path_ / "CURRENT", &current).ok()) return;
  const std::vector<std::string> names = children();
  if (std::ranges::none_of(
          names, [&](const std::string& name) { return name.starts_with("MANIFEST") && name + '\n' == current; })) {
    throw failure("the file CURRENT is damaged, or the manifest that it names is gone");
  }
  for (const std::string& name : names) {
    // One that a crash has cut short has no footer, and RocksDB will not open it.
    if (name.ends_with(".sst") && has_table_footer(path_ / name) && has_fatal_properties(path_ / name))
      throw failure(fmt::format("the file {} is damaged", name));
  }
}

void RocksdbFolder::check_table_files() const {
  for (const std::string& name : children()) {
    if (name.ends_with(".sst") && !rocksdb::VerifySstFileChecksum(options(), {}, path_ / name).ok())
      throw failure(fmt::format("the file {} is damaged", name));
  }
}

void RocksdbFolder::create() const {
  fs::path folder;
  for (const fs::path& part : fs::absolute(path_)) {
    folder /= part;
    if (env_->FileExists(folder).ok()) continue;
    check(env_->CreateDirIfMissing(folder));
    RocksdbFolder(role_, folder.parent_path(), env_).sync();
  }
  keep_private();
}

void RocksdbFolder::keep_private() const {
  restrict_to_owner(path_);
  std::error_code error;
  for (fs::recursive_directory_iterator at(path_, fs::directory_options::skip_permission_denied, error);
       at != fs::end(at); at.increment(error)) {
    if (!at->is_symlink(error)) restrict_to_owner(at->path());
  }
}

void RocksdbFolder::sync() const {
  std::unique_ptr<rocksdb::Directory> folder;
  check(env_->NewDirectory(path_, &folder));
  check(folder->Fsync());
}

std::vector<std::string> RocksdbFolder::children() const {
  std::vector<std::string> names;
  check(env_->GetChildren(path_, &names));
  std::ranges::sort(names);
  return names;
}

void RocksdbFolder::remove(const std::string& child) const {
  std::vector<std::string> names;
  env_->GetChildren(path_ / child, &names).PermitUncheckedError();
  for (const std::string& name : names) env_->DeleteFile(path_ / child / name).PermitUncheckedError();
  env_->DeleteDir(path_ / child).PermitUncheckedError();
}

void restrict_to_owner(const fs::path& path) {
  std::error_code ignored;
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
}

uint64_t integer_property(rocksdb::DB& db, const std::string& name) {
  uint64_t value = 0;
  db.GetIntProperty(name, &value);
  return value;
}

}  // namespace weir
