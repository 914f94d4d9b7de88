#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace rocksdb {
class Env;
}

/// A savepoint as a folder: records of a key and a value, and a manifest with their checksum. Failures are UserErrors
/// that name the file. With no `env`, they use the real file system.
namespace weir {

using RecordVisitor = std::function<void(std::string_view key, std::string_view value)>;

/// `fill` gives its argument each record. The folder must not exist, unless it is empty, and appears only when whole.
void write_savepoint(const std::filesystem::path& folder, rocksdb::Env* env,
                     const std::function<void(const RecordVisitor&)>& fill);

/// Reads it all, and throws unless it is whole and of a known version.
void check_savepoint(const std::filesystem::path& folder, rocksdb::Env* env);

/// For one that has been checked.
void read_savepoint(const std::filesystem::path& folder, rocksdb::Env* env, const RecordVisitor& visit);

}  // namespace weir
