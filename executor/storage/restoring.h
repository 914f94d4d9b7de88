#pragma once

#include <filesystem>
#include <functional>

namespace rocksdb {
class Env;
}

namespace weir {

/// Calls `fill` to make a data folder's contents. The folder must be empty, or one whose filling was cut short; until
/// `fill` has returned, it is marked as such. If `fill` throws `DamagedRecord`, the folder is left empty.
void fill_data_folder(const std::filesystem::path& folder, rocksdb::Env* env, const std::function<void()>& fill);

/// Throws a UserError if `fill_data_folder` has begun on this folder and has not finished.
void check_not_half_filled(const std::filesystem::path& folder, rocksdb::Env* env);

}  // namespace weir
