#include "executor/connector/connectors.h"
#include "executor/connector/postgres/table_copy.h"
#include "executor/connector/variables.h"
#include "executor/platform/wait_scope.h"
#include "planner/catalog/lookup_copies.h"

namespace weir::postgres {
namespace {

/// One statement, and so one state of the table. A row's line is its number.
class OnceReader final : public PartitionReader {
 public:
  OnceReader(const StreamDefinition& stream, const PathPolicy& paths, const InputSchema& schema)
      : connection_({stream.options, paths}, WaitScope::token()),
        copy_(connection_, RemoteTable::get(connection_, {stream.options, stream.name}), stream, schema, false) {}

  std::optional<DecodedRows> read(TaskRunner& runner) override { return copy_.read(runner); }

 private:
  Connection connection_;
  TableCopy copy_;
};

class OnceSource final : public FiniteSource {
 public:
  OnceSource(const StreamDefinition& stream, PathPolicy paths) : stream_(stream), paths_(std::move(paths)) {}

  /// Only the address is checked. The table need not be there yet, since it may be declared to be written.
  std::vector<std::string> partitions() const override {
    static_cast<void>(Address(stream_.options, paths_));
    return {TableName(stream_.options, stream_.name).name};
  }
  bool is_repeatable() const override { return true; }

  std::unique_ptr<PartitionReader> open(const std::string& /*partition*/, const InputSchema& schema,
                                        size_t /*readers*/) const override try {
    return std::make_unique<OnceReader>(stream_, paths_, schema);
  } catch (UserError& error) {
    hide_variables(error, stream_.options);
    throw;
  }

 private:
  const StreamDefinition& stream_;
  PathPolicy paths_;
};

Source make_once_source(const StreamDefinition& stream, const ConnectorContext& context) {
  return {std::make_shared<OnceSource>(stream, context.paths)};
}

}  // namespace
}  // namespace weir::postgres

weir::Connector weir::postgres_source_connector(const std::string& name) {
  return {{name,
           ConnectorSignature::Role::source,
           {"url", "username", "password", "table-name", "timeout", std::string(reload_option), "driver",
            "scan.fetch-size", "scan.auto-commit", "lookup.max-retries", "lookup.partial-cache.*"}},
          postgres::make_once_source};
}
