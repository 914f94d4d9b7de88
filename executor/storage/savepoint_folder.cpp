#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "executor/platform/random_name.h"
#include "executor/storage/rocksdb_folder.h"
#include "executor/storage/savepoint_place.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_mark = ".partial-";
constexpr std::string_view reminder_prefix = "unfinished-savepoint-";

/// The writer of a savepoint locks its folder. The system frees the lock if the writer is killed.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
        is_held_(descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0) {}
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  bool is_held() const { return is_held_; }

 private:
  int descriptor_;
  bool is_held_;
};

/// A link in the data folder to a savepoint that is being written, for as long as this lives.
class Reminder {
 public:
  Reminder(const fs::path& data_folder, const fs::path& partial)
      : link_(data_folder.empty() ? "" : data_folder / (std::string(reminder_prefix) + random_name())) {
    std::error_code ignored;
    fs::create_symlink(fs::absolute(partial), link_, ignored);
  }
  Reminder(const Reminder&) = delete;
  Reminder& operator=(const Reminder&) = delete;
  ~Reminder() { unlink(link_.c_str()); }

 private:
  fs::path link_;
};

/// Whether it is the hidden folder of a savepoint whose writer has gone.
bool is_abandoned_partial(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') &&
         name.rfind(partial_mark) + partial_mark.size() + random_name().size() == name.size() &&
         name.find(partial_mark) != std::string::npos && FolderLock(path).is_held();
}

void remove_if_abandoned(const fs::path& path) {
  if (is_abandoned_partial(path)) RocksdbFolder("savepoint", path.parent_path(), nullptr).remove(path.filename());
}

/// It is written under a hidden name, and then renamed.
class SavepointFolder final : public SavepointPlace {
 public:
  SavepointFolder(const fs::path& path, rocksdb::Env* env)
      : folder_("savepoint", path.has_filename() ? path : path.parent_path(), env) {}

  std::string name() const override { return folder_.path(); }

  std::unique_ptr<SavepointPlace> inside(const std::string& child) const override {
    return savepoint_folder(folder_.path() / child, &folder_.env());
  }

  std::vector<std::string> children() const override {
    std::error_code error;
    fs::create_directories(folder_.path(), error);
    if (error)
      throw UserError(ErrorCode::io, fmt::format("cannot keep savepoints in '{}': {}", name(), error.message()));
    return folder_.children();
  }

  bool is_abandoned(const std::string& /*history*/) const override { return is_abandoned_partial(folder_.path()); }

  void create(std::span<const File> files, const Notes& notes) const override {
    const fs::path& target = folder_.path();
    std::error_code ignored;
    if (fs::exists(target, ignored) && !(fs::is_directory(target, ignored) && fs::is_empty(target, ignored)))
      throw taken();
    const RocksdbFolder parent("savepoint", target.parent_path(), &folder_.env());
    const std::string hidden = fmt::format(".{}{}{}", target.filename().string(), partial_mark, random_name());
    const Reminder reminder(notes.data_folder, parent.path() / hidden);
    try {
      const RocksdbFolder partial("savepoint", parent.path() / hidden, &folder_.env());
      partial.create();
      const FolderLock lock(partial.path());
      for (const std::string& neighbour : parent.children()) {
        if (neighbour != hidden) remove_if_abandoned(parent.path() / neighbour);
      }
      for (const File& file : files) write(partial, file);
      partial.sync();
      parent.check(parent.env().RenameFile(partial.path(), target));
      parent.sync();
    } catch (...) {
      parent.remove(hidden);
      throw;
    }
  }

  Reader open(std::string_view file) const override {
    if (!folder_.env().FileExists(folder_.path() / file).ok()) return {};
    std::unique_ptr<rocksdb::SequentialFile> opened;
    folder_.check(folder_.env().NewSequentialFile(folder_.path() / file, &opened, {}));
    return [folder = folder_, input = std::shared_ptr(std::move(opened)), buffer = std::string()](size_t size) mutable {
      buffer.resize(size);
      rocksdb::Slice got;
      folder.check(input->Read(size, &got, buffer.data()));
      return got.ToStringView();
    };
  }

  void remove() const override {
    RocksdbFolder("savepoint", folder_.path().parent_path(), &folder_.env()).remove(folder_.path().filename());
  }

 private:
  static void write(const RocksdbFolder& folder, const File& file) {
    std::unique_ptr<rocksdb::WritableFile> output;
    folder.check(folder.env().NewWritableFile(folder.path() / file.name, &output, {}));
    file.fill([&](std::string_view bytes) { folder.check(output->Append(bytes)); });
    folder.check(output->Sync());
    folder.check(output->Close());
  }

  RocksdbFolder folder_;
};

}  // namespace

void remove_unfinished_savepoints(const fs::path& data_folder) {
  for (const std::string& name : RocksdbFolder("data", data_folder, nullptr).children()) {
    if (!name.starts_with(reminder_prefix)) continue;
    std::error_code ignored;
    remove_if_abandoned(fs::read_symlink(data_folder / name, ignored));
    fs::remove(data_folder / name, ignored);
  }
}

std::unique_ptr<SavepointPlace> savepoint_folder(const std::string& path, rocksdb::Env* env) {
  return std::make_unique<SavepointFolder>(path, env);
}

}  // namespace weir
