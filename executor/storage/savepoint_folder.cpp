#include <fmt/core.h>

#include "executor/platform/random_name.h"
#include "executor/storage/rocksdb_folder.h"
#include "executor/storage/savepoint_place.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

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

  void create(std::span<const File> files) const override {
    const fs::path& target = folder_.path();
    std::error_code ignored;
    if (fs::exists(target, ignored) && !(fs::is_directory(target, ignored) && fs::is_empty(target, ignored)))
      throw taken();
    const RocksdbFolder parent("savepoint", target.parent_path(), &folder_.env());
    const std::string hidden = fmt::format(".{}.partial-{}", target.filename().string(), random_name());
    try {
      const RocksdbFolder partial("savepoint", parent.path() / hidden, &folder_.env());
      partial.create();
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

std::unique_ptr<SavepointPlace> savepoint_folder(const std::string& path, rocksdb::Env* env) {
  return std::make_unique<SavepointFolder>(path, env);
}

}  // namespace weir
