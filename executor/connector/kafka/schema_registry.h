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

/// Returns `options` with the names of the schema registry's options appended.
std::vector<std::string> with_registry_options(std::vector<std::string> options);

/// A client of a schema registry. Failures are UserErrors. For one thread.
class SchemaRegistry {
 public:
  /// `side` is `key` or `value`. The options must have been through `with_variables`.
  SchemaRegistry(const Options& options, std::string_view side, std::stop_token stop);

  /// Throws unless the registry answers.
  void check();

  /// Returns null if the registry has no schema with this id. Throws `BrokenBytes` if Weir cannot read the schema.
  const AvroSchema* find(uint32_t id);
  /// Whether `find` has found any schema, which shows that this is the topic's registry.
  bool has_found_any() const { return !known_.empty(); }
  UserError failure(std::string_view cause) const;

  /// Registers a schema, and returns the bytes that each of its messages starts with. Throws an `Obstacle` if the
  /// registry refuses it.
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
