#pragma once

#include <memory>

namespace rocksdb {
class FlushBlockPolicyFactory;
}

namespace weir {

/// Ends the blocks of a table file by size, as RocksDB does, but makes a block larger if its keys are wide.
///
/// A file's index has a key for each block, and RocksDB holds the whole index in memory while it writes the file. The
/// members of a set are keys, and can be wider than a usual block. If such keys start alike, RocksDB cannot shorten
/// them, so the index would be as large as the data.
std::shared_ptr<rocksdb::FlushBlockPolicyFactory> wide_key_blocks();

}  // namespace weir
