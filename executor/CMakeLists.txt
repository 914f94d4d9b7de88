find_package(CURL 7.88 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libbrotlidec libdeflate liblz4 libzstd snappy)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
pkg_check_modules(thrift REQUIRED IMPORTED_TARGET thrift)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0)

weir_library(weir_executor platform column expression state aggregate window operator format format/avro
             format/csv format/debezium format/json format/parquet format/postgres format/raw format/typed connector
             connector/clickhouse connector/datagen connector/filesystem connector/kafka connector/postgres connector/print connector/redis
             connector/sqlite connector/webhook storage ingest result dataflow commit runtime runtime/sinks recovery
             session session/sys engine)
target_link_libraries(weir_executor
  PUBLIC weir_planner Threads::Threads
  PRIVATE Boost::headers CURL::libcurl OpenSSL::SSL PkgConfig::codecs PkgConfig::highway PkgConfig::hiredis PkgConfig::rdkafka PkgConfig::re2
          PkgConfig::libpq PkgConfig::thrift absl::strings absl::flat_hash_map
          RocksDB::rocksdb-shared simdjson::simdjson spdlog::spdlog SQLite::SQLite3 ZLIB::ZLIB)

# It flattens a function. Beside the rest of StateTable, that would inline all the slow paths too, and take many minutes.
set_source_files_properties(state/members.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# It includes itself once for each instruction set.
set_source_files_properties(format/vector_scan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
