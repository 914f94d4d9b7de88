#pragma once

#include "executor/connector/kafka/client.h"
#include "executor/connector/kafka/schema_registry.h"
#include "executor/format/debezium/connect_json.h"
#include "executor/format/field_index.h"
#include "executor/format/messages.h"
#include "planner/catalog/definitions.h"

namespace weir::kafka {

/// The `METADATA` columns that a message offers.
Schema message_metadata();

/// Turns messages into rows, from their values, their keys and their metadata. For one thread.
class MessageDecoder {
 public:
  /// `schema` must outlive it. Throws a UserError if the options are wrong.
  MessageDecoder(const StreamDefinition& stream, const InputSchema& schema, const std::stop_token& stop);

  /// Throws a UserError if a schema registry is configured and does not answer.
  void check();

  /// The messages must be of one partition, and in order. Bad rows are skipped. The rows' origins refer into `texts`,
  /// which must be empty. Throws a UserError if a schema that the messages need cannot be fetched.
  DecodedRows decode(std::span<const Message> messages, Messages& texts, TaskRunner& runner);

 private:
  void fetch_schemas(std::span<const Message> messages);
  std::string_view from_avro(std::string_view bytes, bool is_key);
  void add_value(const rd_kafka_message_t& message, Messages& texts);
  std::string key_text(std::string_view key);
  void add_keys(DecodedBatch& rows, std::span<const Message> messages, std::vector<BadRow>& bad, TaskRunner& runner);
  bool needs_key(const Batch& rows, Row row) const;

  const InputSchema& schema_;
  FieldIndex by_name_;
  /// Whether every row has columns from its key. If not, a key is read only for a delete that does not say which row it
  /// means.
  bool reads_all_keys_;
  FormatKind key_format_;
  InputSchema key_schema_;
  /// For each leaf of a key, the matching leaf of the stream.
  std::vector<size_t> key_leaves_;
  /// The registry for values, and the one for keys. Each is set only if it is needed.
  std::array<std::optional<SchemaRegistry>, 2> registries_;
  /// Why a schema cannot be used, by whether it is for keys and by its id.
  std::map<std::pair<bool, uint32_t>, std::string> faults_;
  ConnectJson connect_;
  std::string text_;
};

}  // namespace weir::kafka
