#pragma once

#include <map>
#include <memory>
#include <stop_token>

#include "executor/format/avro/avro_schema.h"
#include "executor/platform/web_client.h"
#include "planner/catalog/options.h"

namespace weir::kafka {

/// A message in Confluent's format starts with a zero byte and the id of its schema.
inline constexpr size_t schema_id_bytes = 5;

/// With those of the registry after them.
std::vector<std::string> with_registry_options(std::vector<std::string> options);

/// A client of a schema registry. Failures are UserErrors. For one thread.
class SchemaRegistry {
 public:
  /// `side` is `key` or `value`. The options must have their variables' values.
  SchemaRegistry(const Options& options, std::string_view side, std::stop_token stop);

  /// Throws unless the registry answers.
  void check();

  /// Null if the registry has none of that id. Throws `BrokenBytes` if it is not one that Weir can read.
  const AvroSchema* find(uint32_t id);
  /// Whether it has found any, and so is surely the registry of this topic.
  bool has_found_any() const { return !known_.empty(); }
  UserError failure(std::string_view cause) const;

  /// Returns the bytes that each message of that schema starts with. Throws an `Obstacle` if the registry refuses it.
  std::string add(const std::string& topic, const std::string& schema);

 private:
  WebResponse send(const std::string& path, std::string_view body = {});

  std::string side_;
  std::string subject_;
  std::string origin_;
  WebRequest request_;
  std::stop_token stop_;
  WebClient client_;
  std::map<uint32_t, std::unique_ptr<const AvroSchema>> known_;
};

}  // namespace weir::kafka
