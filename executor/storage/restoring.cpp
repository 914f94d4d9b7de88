#include "executor/storage/restoring.h"

#include <fmt/core.h>

#include <algorithm>

#include "executor/column/byte_codec.h"
#include "executor/storage/rocksdb_folder.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view mark_name = "RESTORING";

bool is_marked(const RocksdbFolder& folder) { return folder.env().FileExists(folder.path() / mark_name).ok(); }

}  // namespace

void fill_data_folder(const fs::path& folder, rocksdb::Env* env, const std::function<void()>& fill) {
  const RocksdbFolder data("data", folder, env);
  const auto empty_it = [&] {
    for (const char* part : {"log", "state", "SYNCED"}) fs::remove_all(folder / part);
  };
  if (!data.env().FileExists(folder).ok()) data.create();
  if (is_marked(data)) {
    empty_it();
  } else {
    // The root of a file system has that one.
    if (std::ranges::any_of(data.children(), [](const std::string& name) { return name != "lost+found"; })) {
      throw UserError(
          ErrorCode::already_exists,
          fmt::format("a savepoint is restored only into an empty data folder, and '{}' is not empty", folder.string()),
          {}, "name a new one with --data, or leave out --restore to go on with this one");
    }
    data.check(rocksdb::WriteStringToFile(&data.env(), "", folder / mark_name, true));
    data.sync();
  }
  try {
    fill();
  } catch (const DamagedRecord&) {
    empty_it();
    for (const std::string_view file : {std::string_view("LOCK"), mark_name}) fs::remove(folder / file);
    throw;
  }
  data.check(data.env().DeleteFile(folder / mark_name));
  data.sync();
}

void check_not_half_filled(const fs::path& folder, rocksdb::Env* env) {
  const RocksdbFolder data("data", folder, env);
  if (is_marked(data)) throw data.failure("its restore was cut short; start again with --restore");
}

}  // namespace weir
