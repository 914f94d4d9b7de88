#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace weir::fuzz {

/// `run` returns for any input, having taken it or refused it with a UserError. Whatever else happens is a finding.
struct Target {
  void (*run)(const std::string& input);
  std::vector<std::string> (*seeds)();
};

Target sql_target();
Target csv_target();
Target json_target();
Target debezium_target();
Target parquet_target();
Target avro_target();
Target timestamp_target();
Target websocket_target();
Target postgres_target();
Target savepoint_target();

inline std::map<std::string, Target> targets() {
  return {{"sql", sql_target()},
          {"csv", csv_target()},
          {"json", json_target()},
          {"debezium", debezium_target()},
          {"parquet", parquet_target()},
          {"avro", avro_target()},
          {"timestamp", timestamp_target()},
          {"websocket", websocket_target()},
          {"postgres", postgres_target()},
          {"savepoint", savepoint_target()}};
}

inline void require(bool holds, const std::string& claim) {
  if (!holds) throw std::logic_error("it is not so that " + claim);
}

}  // namespace weir::fuzz
