#pragma once

#include <filesystem>

#include "executor/state/store.h"

namespace rocksdb {
class Env;
}

namespace weir {

struct StoredCheckpoint {
  /// 0 if there is none.
  uint64_t id = 0;
  std::filesystem::path folder{};
};

struct OpenedStore {
  std::unique_ptr<Store> store;
  StoredCheckpoint origin{};
};

/// A working copy of a data folder's latest checkpoint. The folder's log must be open, since that holds its lock.
OpenedStore open_durable_store(const std::filesystem::path& data_folder, rocksdb::Env* env);

/// Makes a temporary folder when it is first written to, and removes it at the end.
std::unique_ptr<Store> make_temporary_store();

}  // namespace weir
