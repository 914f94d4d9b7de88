#pragma once

namespace rocksdb {
class Env;
}

namespace weir {

/// The real file system, for RocksDB, except that running out of descriptors or memory for a while does no lasting
/// harm. A file that is to be read waits until it can be opened. One that is to be written fails at once, but in a way
/// that RocksDB recovers from.
rocksdb::Env& patient_env();

}  // namespace weir
