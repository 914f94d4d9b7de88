#include "executor/storage/savepoint_files.h"

#include <fmt/core.h>

#include <charconv>

#include "executor/column/byte_codec.h"
#include "executor/storage/log.h"
#include "executor/storage/rocksdb_folder.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// It rises with the versions of the log's updates and of state, which the records hold.
constexpr uint32_t savepoint_format_version = 2;
constexpr std::string_view title = "Weir savepoint, format ";
constexpr std::string_view manifest_name = "MANIFEST";
constexpr std::string_view records_name = "records";
constexpr size_t block_bytes = size_t{1} << 20U;

/// Of bytes that come in parts.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void add(std::string_view bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  std::string line() const {
    return fmt::format("{} {} {:016x}\n", records_name, size_, XXH3_64bits_digest(state_.get()));
  }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_{XXH3_createState(), XXH3_freeState};
  uint64_t size_ = 0;
};

std::string last_line_for(std::string_view text) { return fmt::format("end {:016x}\n", hash_bytes(text)); }

class RecordsFile {
 public:
  explicit RecordsFile(const RocksdbFolder& folder) : folder_(folder) {
    folder.check(folder.env().NewSequentialFile(folder.path() / records_name, &file_, {}));
  }

  /// Fewer bytes only at the end. They are valid until the next call.
  std::string_view read(size_t size) {
    buffer_.resize(size);
    rocksdb::Slice got;
    folder_.check(file_->Read(size, &got, buffer_.data()));
    return got.ToStringView();
  }

  std::optional<std::string_view> read_text() {
    const std::string_view size = read(sizeof(uint32_t));
    return size.empty() ? std::nullopt : std::optional{read(ByteReader(size).fixed<uint32_t>())};
  }

 private:
  const RocksdbFolder& folder_;
  std::unique_ptr<rocksdb::SequentialFile> file_;
  std::string buffer_;
};

void write_files(const RocksdbFolder& folder, const std::function<void(const RecordVisitor&)>& fill) {
  std::unique_ptr<rocksdb::WritableFile> file;
  folder.check(folder.env().NewWritableFile(folder.path() / records_name, &file, {}));
  Checksum checksum;
  ByteWriter block;
  const auto write_block = [&] {
    checksum.add(block.bytes());
    folder.check(file->Append(block.bytes()));
    block.clear();
  };
  fill([&](std::string_view key, std::string_view value) {
    block.text(key);
    block.text(value);
    if (block.bytes().size() >= block_bytes) write_block();
  });
  write_block();
  folder.check(file->Sync());
  folder.check(file->Close());

  const std::string text = fmt::format("{}{}\n{}", title, savepoint_format_version, checksum.line());
  folder.check(
      rocksdb::WriteStringToFile(&folder.env(), text + last_line_for(text), folder.path() / manifest_name, true));
  folder.sync();
}

}  // namespace

void write_savepoint(const fs::path& folder, rocksdb::Env* env, const std::function<void(const RecordVisitor&)>& fill) {
  const fs::path target = folder.has_filename() ? folder : folder.parent_path();
  std::error_code ignored;
  if (fs::exists(target, ignored) && !(fs::is_directory(target, ignored) && fs::is_empty(target, ignored))) {
    throw UserError(ErrorCode::already_exists, fmt::format("'{}' already exists", target.string()), {},
                    "a savepoint never overwrites anything, so choose a new folder");
  }
  const RocksdbFolder parent("savepoint", target.parent_path(), env);
  const std::string name = fmt::format(".{}.partial-{}", target.filename().string(), new_history());
  try {
    const RocksdbFolder partial("savepoint", parent.path() / name, env);
    partial.create();
    write_files(partial, fill);
    parent.check(parent.env().RenameFile(partial.path(), target));
    parent.sync();
  } catch (...) {
    parent.remove(name);
    throw;
  }
}

void check_savepoint(const fs::path& folder, rocksdb::Env* env) {
  const RocksdbFolder files("savepoint", folder, env);
  if (!files.env().FileExists(folder / manifest_name).ok()) {
    throw UserError(ErrorCode::io,
                    fmt::format("'{}' is not a savepoint: it has no file {}", folder.string(), manifest_name), {},
                    "if it holds savepoints, name one of them");
  }
  std::string manifest;
  files.check(rocksdb::ReadFileToString(&files.env(), folder / manifest_name, &manifest));
  const std::string text = manifest.substr(0, manifest.rfind("\nend ") + 1);
  if (!text.starts_with(title) || manifest != text + last_line_for(text))
    throw files.failure(fmt::format("the file {} is damaged", manifest_name));
  uint32_t version = 0;
  std::from_chars(text.data() + title.size(), text.data() + text.size(), version);
  if (version == 0 || version > savepoint_format_version) {
    throw files.failure(fmt::format("it was written by a newer Weir, in format {}; this one knows {}", version,
                                    savepoint_format_version));
  }

  RecordsFile records(files);
  Checksum checksum;
  for (std::string_view block; !(block = records.read(block_bytes)).empty();) checksum.add(block);
  if (!text.ends_with('\n' + checksum.line())) throw files.failure(fmt::format("the file {} is damaged", records_name));
}

void read_savepoint(const fs::path& folder, rocksdb::Env* env, const RecordVisitor& visit) {
  const RocksdbFolder files("savepoint", folder, env);
  RecordsFile records(files);
  std::string key;
  while (const std::optional<std::string_view> text = records.read_text()) {
    key = *text;
    visit(key, records.read_text().value_or(""));
  }
}

}  // namespace weir
