weir_library(weir_executor platform column expression state aggregate window operator format connector
             connector/datagen connector/filesystem connector/print connector/sqlite storage ingest result dataflow engine engine/sys)
target_link_libraries(weir_executor
  PUBLIC weir_planner Threads::Threads
  PRIVATE RocksDB::rocksdb-shared simdjson::simdjson spdlog::spdlog SQLite::SQLite3 PkgConfig::re2 ZLIB::ZLIB)
