#include <fmt/format.h>

#include <algorithm>

#include "executor/connector/connectors.h"
#include "executor/connector/sqlite/database.h"
#include "executor/expression/characters.h"
#include "executor/format/row_builder.h"
#include "parser/user_error.h"
#include "parser/value/text.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

/// One statement, and so one state of the table. A row's line is its number.
class TableReader final : public PartitionReader {
 public:
  TableReader(std::filesystem::path path, const std::string& table, const InputSchema& schema)
      : schema_(schema),
        database_(std::move(path), sqlite::Database::Access::read),
        select_(database_, "SELECT * FROM " + quoted_with('"', table)) {
    const std::vector<std::string> names = select_.column_names();
    for (const Field& field : std::span(schema.fields).first(schema.positional_fields().size())) {
      if (field.type.is(TypeKind::row))
        throw unsupported("reading a ROW from SQLite", {}, "declare it as STRING, and use JSON_VALUE");
      const auto found =
          std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, field.name); });
      if (found == names.end())
        throw UserError(ErrorCode::invalid,
                        fmt::format("the SQLite table {} has no column {}", shown(table), shown(field.name)), {},
                        suggestion(field.name, names));
      columns_.push_back(static_cast<int>(found - names.begin()));
    }
  }

  std::optional<DecodedRows> read(TaskRunner& /*runner*/) override {
    if (has_ended_) return std::nullopt;
    RowBuilder builder(schema_);
    for (size_t rows = 0; rows < 4 * max_batch_rows && !has_ended_; ++rows) {
      has_ended_ = builder.is_stopped() || !select_.step();
      if (!has_ended_) add_row(builder);
    }
    return builder.finish();
  }

 private:
  void add_row(RowBuilder& builder) {
    const RowOrigin origin{++row_number_, ""};
    for (size_t leaf = 0; leaf < columns_.size(); ++leaf) {
      const std::optional<std::string> value = schema_.wanted[leaf] ? select_.value(columns_[leaf]) : std::nullopt;
      if (value && !is_valid_utf8(*value))
        return builder.reject(
            origin, fmt::format("the column {} holds bytes that are not text", shown(schema_.leaves[leaf].name)));
      if (value && !builder.set(leaf, *value)) return builder.reject(origin, builder.explain(leaf, *value));
    }
    builder.accept(origin);
  }

  const InputSchema& schema_;
  sqlite::Database database_;
  sqlite::Statement select_;
  /// For each leaf.
  std::vector<int> columns_;
  size_t row_number_ = 0;
  bool has_ended_ = false;
};

class TableSource final : public FiniteSource {
 public:
  TableSource(const StreamDefinition& stream, PathPolicy paths)
      : paths_(std::move(paths)),
        path_(stream.options.required("path")),
        table_(stream.options.text("table-name", stream.name)) {}

  /// The table need not be there yet, since it may be declared to be written.
  std::vector<std::string> partitions() const override { return {path_}; }
  bool is_repeatable() const override { return true; }

  std::unique_ptr<PartitionReader> open(const std::string& /*partition*/, const InputSchema& schema,
                                        size_t /*readers*/) const override {
    return std::make_unique<TableReader>(paths_.resolve(path_), table_, schema);
  }

 private:
  PathPolicy paths_;
  std::string path_;
  std::string table_;
};

Source make_source(const StreamDefinition& stream, const ConnectorContext& context) {
  return {std::make_shared<TableSource>(stream, context.paths)};
}

}  // namespace

Connector sqlite_source_connector() {
  return {{"sqlite", ConnectorSignature::Role::source, {"path", "table-name", std::string(reload_option)}},
          make_source};
}

}  // namespace weir
