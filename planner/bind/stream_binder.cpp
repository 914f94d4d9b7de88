#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/expression_binder.h"
#include "planner/bind/function_binder.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

bool is_proctime(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr && reads_clock(call->name.text) && !same_name(call->name.text, "CURRENT_DATE") &&
         call->arguments.empty() && !call->star;
}

Shape bind_input(const ast::CreateStream& create, StreamDefinition& stream) {
  Shape input;
  std::set<std::string> names;
  for (const ast::ColumnDefinition& column : create.columns) {
    if (!names.insert(lower_case(column.name.text)).second) {
      throw UserError(ErrorCode::already_exists,
                      fmt::format("the column {} is declared twice", shown(column.name.text)), column.name.span);
    }
    const auto* type = std::get_if<SqlType>(&column.definition);
    if (type == nullptr) continue;
    const size_t leaf = input.add({column.name.text, *type});
    if (column.not_null) stream.not_null.push_back(leaf);
  }
  if (input.schema.empty())
    throw UserError(ErrorCode::invalid, "a stream needs a column that is not computed", create.name.span);
  if (!create.primary_key.empty()) {
    if (find_field(input.schema, op_field))
      throw UserError(ErrorCode::invalid, "in a table, the name _op is for rows that delete", create.name.span);
    input.add({std::string(op_field), {TypeKind::string}});
  }
  stream.input = input.schema;
  return input;
}

void bind_columns(const ast::CreateStream& create, const ExpressionBinder& binder, StreamDefinition& stream) {
  Schema schema;
  // It comes first, so that it keeps its place in the log when columns are added.
  if (!create.primary_key.empty()) {
    schema.push_back(stream.input.back());
    stream.columns.emplace_back(binder.bind_column(stream.input.size() - 1, {}).leaves[0]);
  }
  size_t next_input = 0;
  for (const ast::ColumnDefinition& column : create.columns) {
    const auto* computed = std::get_if<ast::Expr>(&column.definition);
    if (computed != nullptr && is_proctime(*computed)) {
      schema.push_back({column.name.text, SqlType::timestamp(3)});
      stream.columns.emplace_back();
      continue;
    }
    const Bound bound =
        computed != nullptr ? binder.bind(*computed) : binder.bind_column(next_input++, column.name.span);
    schema.push_back({column.name.text, bound.type});
    stream.columns.insert(stream.columns.end(), bound.leaves.begin(), bound.leaves.end());
  }
  stream.shape = numbered_rows(schema);
  for (size_t leaf = 0; leaf < stream.columns.size(); ++leaf) {
    if (!stream.columns[leaf]) stream.shape.traits[leaf].basis = TimeBasis::processing;
  }
}

void bind_key(const ast::CreateStream& create, const ExpressionBinder& binder, StreamDefinition& stream) {
  stream.shape.schema.erase(stream.shape.schema.begin());
  stream.shape.offsets.erase(stream.shape.offsets.begin());
  const bool is_nullable = Options(create.options, create.name.span).flag(StreamDefinition::nullable_key_option);
  for (const ast::Name& name : create.primary_key) {
    const size_t leaf = binder.bind_scalar({ast::Reference{{name}}, name.span}).column;
    const std::optional<Expr>& source = stream.columns[leaf];
    if (!source || std::ranges::count(stream.key, leaf) > 0)
      throw UserError(ErrorCode::invalid, "a PRIMARY KEY cannot have a PROCTIME() column, or any twice", name.span);
    if (source->is_column() && !is_nullable) stream.not_null.push_back(source->column);
    stream.key.push_back(leaf);
  }
}

void bind_watermark(const ast::Watermark& watermark, const ExpressionBinder& binder, StreamDefinition& stream) {
  const Expr column = binder.bind_scalar({ast::Reference{{watermark.column}}, watermark.column.span});
  const Expr value = with_fixed_days(binder.bind_scalar(watermark.expr));
  // Flink's way to stamp generated rows. Their windows close by the clock.
  if (column.is_column() && !stream.columns[column.column]) return;
  for (const Expr* expr : {&column, &value}) {
    if (!expr->type.is(TypeKind::timestamp)) {
      throw UserError(ErrorCode::type_mismatch, "a WATERMARK needs a TIMESTAMP, not " + to_string(expr->type),
                      expr->span, "a TIMESTAMP column also reads epoch numbers");
    }
    for_each_column(*expr, [&](size_t leaf) {
      if (!stream.columns[leaf])
        throw UserError(ErrorCode::invalid, "a PROCTIME() column needs no WATERMARK", expr->span);
    });
  }
  stream.shape.traits[column.column].basis = TimeBasis::event;
  stream.event_time = {column.column, value};
}

/// Rows that differ only in their nanoseconds would become one.
void check_keys_are_exact(const ast::CreateStream& create, const StreamDefinition& stream) {
  std::vector<size_t> leaves = stream.key;
  if (stream.dedup) leaves.insert(leaves.end(), stream.dedup->key.begin(), stream.dedup->key.end());
  const auto check = [&](const Field& leaf) {
    const auto column = std::ranges::find_if(create.columns, [&](const ast::ColumnDefinition& each) {
      return each.loses_digits && (leaf.name == each.name.text || leaf.name.starts_with(each.name.text + '.'));
    });
    if (column == create.columns.end() || !leaf.type.is(TypeKind::timestamp)) return;
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} cannot be in a key, because a TIMESTAMP keeps only microseconds", shown(leaf.name)),
                    column->name.span, "send the nanoseconds since 1970 as a BIGINT, or declare it TIMESTAMP(6)");
  };
  const Schema input = leaves_of(stream.input);
  for (const size_t leaf : leaves) {
    check(stream.shape.leaves[leaf]);
    for_each_column(stream.columns[leaf].value(), [&](size_t source) { check(input[source]); });
  }
}

std::optional<Deduplication> bind_dedup(const Options& options, const StreamDefinition& stream) {
  if (!options.has("dedup.key") && !options.has("dedup.retention")) return std::nullopt;
  if (options.has("dedup.retention") && !options.duration("dedup.retention")) return std::nullopt;
  Deduplication dedup;
  const Schema leaves(stream.shape.leaves.begin(), stream.shape.leaves.end() - 1);
  for (const std::string& name : split_trimmed(options.required("dedup.key"), ',')) {
    const auto leaf = find_field(leaves, name);
    if (!leaf)
      throw options.error("dedup.key", "no column " + shown(name) + " in " + stream.name,
                          suggestion(name, names_of(leaves)));
    const bool is_row = *leaf + 1 < leaves.size() && leaves[*leaf + 1].name.starts_with(leaves[*leaf].name + '.');
    if (is_row || !stream.columns[*leaf])
      throw options.error("dedup.key", "'dedup.key' cannot be a whole ROW or a PROCTIME() column");
    dedup.key.push_back(*leaf);
  }
  options.required("dedup.retention");
  dedup.retention = options.duration("dedup.retention").value_or(Duration{});
  if (dedup.retention == Duration{}) throw options.error("dedup.retention", "'dedup.retention' must be positive");
  return dedup;
}

std::vector<std::string> known_options(const ConnectorSignature* connector, const Schema& input) {
  std::vector<std::string> known{"connector",
                                 "retention",
                                 "retention.bytes",
                                 "on-error",
                                 "dedup.key",
                                 "dedup.retention",
                                 "watermark.max-future",
                                 "watermark.idle-advance",
                                 "scan.watermark.idle-timeout"};
  // Flink's. The first two mean 'on-error' = 'skip', and the others are not needed.
  known.insert(known.end(), {"csv.ignore-parse-errors", "json.ignore-parse-errors", "json.timestamp-format.standard",
                             "lookup.cache", "lookup.cache.max-rows", "lookup.cache.ttl"});
  std::ranges::move(text_option_names(), std::back_inserter(known));
  if (connector == nullptr) return known;
  for (const std::string& option : connector->options) {
    const size_t hole = option.find('#');
    if (hole == std::string::npos) {
      known.push_back(option);
      continue;
    }
    for (const Field& leaf : leaves_of(input)) known.push_back(std::string(option).replace(hole, 1, leaf.name));
  }
  return known;
}

void bind_reading(const Options& options, bool is_followed, StreamDefinition& stream) {
  stream.text = bind_text_rules(options);
  if (stream.text.format == TextFormat::raw && !stream.copied_key &&
      (positional_fields(stream.input) > 1 || !stream.input[0].type.is(TypeKind::string))) {
    throw options.error("format", "the format 'raw' needs one STRING column for the line",
                        "compute the others from it, as in: status AS REGEXP_EXTRACT(line, '…', 1)");
  }
  stream.poll_interval = is_followed ? std::chrono::milliseconds{1} : options.duration("source.monitor-interval");
  if (stream.poll_interval == Duration{})
    throw options.error("source.monitor-interval", "'source.monitor-interval' must be positive");
  const std::optional<size_t> on_error = options.choice("on-error", std::array<std::string, 2>{"fail", "skip"});
  if (stream.poll_interval && on_error == 0)
    throw options.error("on-error",
                        "followed files and Kafka always skip bad rows, since there is no request to refuse");
  const bool ignores_errors = options.flag("csv.ignore-parse-errors") || options.flag("json.ignore-parse-errors");
  stream.skip_bad_rows = (on_error ? on_error == 1 : ignores_errors) || stream.poll_interval;
}

void bind_reloading(const Options& options, StreamDefinition& stream) {
  const Duration interval = options.duration(reload_option, std::chrono::seconds{10}).value_or(forever);
  if (interval == Duration{}) throw options.error(reload_option, fmt::format("'{}' must be positive", reload_option));
  if (stream.copied_key) stream.poll_interval = interval;
}

void bind_target(const ConnectorSignature& target, const Builtins& builtins, StreamDefinition& stream) {
  const auto is_for_writing = [&](const ast::Option& option) {
    return same_name(option.key.text, "connector") || Options::is_among(option.key.text, target.options);
  };
  stream.is_target = true;
  stream.is_write_only = builtins.connector(target.name, ConnectorSignature::Role::source) == nullptr;
  stream.is_updated_outside = target.takes == ConnectorSignature::Takes::upserts;
  stream.may_be_missing = !stream.event_time && (stream.options.has("format") || stream.options.has("value.format")) &&
                          std::ranges::all_of(stream.options.all(), is_for_writing);
}

void bind_options(const Options& options, const Builtins& builtins, StreamDefinition& stream) {
  using enum ConnectorSignature::Role;
  const ConnectorSignature* target = builtins.connector(options.text("connector", ""), sink);
  stream.options = options;
  if (target != nullptr) bind_target(*target, builtins, stream);
  const ConnectorSignature* connector = stream.is_write_only       ? target
                                        : options.has("connector") ? &bind_connector(options, source, builtins)
                                                                   : nullptr;
  if (connector != nullptr) stream.connector = connector->name;
  stream.vouches_for_silence = connector != nullptr && connector->is_followed;
  stream.copied_key = connector != nullptr ? copied_key_of(stream, options) : std::nullopt;
  std::vector<std::string> known =
      stream.is_write_only ? std::vector<std::string>{"connector"} : known_options(connector, stream.input);
  if (target != nullptr) known.insert(known.end(), target->options.begin(), target->options.end());
  if (stream.copied_key) known.emplace_back(copied_key_option);
  if (!stream.key.empty()) known.emplace_back(StreamDefinition::nullable_key_option);
  options.check_known(known);
  if (stream.is_write_only) return;
  const bool is_followed = connector != nullptr && connector->is_followed;
  bind_reading(options, is_followed, stream);
  bind_reloading(options, stream);

  stream.max_future = options.duration("watermark.max-future", std::chrono::hours{1});
  stream.idle_timeout =
      options.duration("scan.watermark.idle-timeout", stream.poll_interval && !is_followed && stream.event_time
                                                          ? std::optional<Duration>{std::chrono::minutes{1}}
                                                          : std::nullopt);
  // As in Flink, a timeout of zero is off.
  if (stream.idle_timeout == Duration{}) stream.idle_timeout.reset();
  stream.idle_advance = options.duration("watermark.idle-advance");
  for (const std::string_view key : {"scan.watermark.idle-timeout", "watermark.idle-advance"}) {
    if (options.has(key) && !stream.event_time) throw options.error(key, fmt::format("'{}' needs a WATERMARK", key));
  }
  stream.dedup = bind_dedup(options, stream);
  stream.retention = options.duration("retention", std::chrono::days{7}).value_or(forever);
  stream.retention_bytes = options.size("retention.bytes").value_or(UINT64_MAX);
  // The copy of a looked-up table has no options that a user could set, so it keeps all its versions.
  if (stream.copied_key) stream.retention = forever;
}

}  // namespace

StreamDefinition bind_stream(const ast::CreateStream& create, const Catalog& catalog, const Settings& settings) {
  StreamDefinition stream;
  stream.name = create.name.text;
  stream.zone = settings.zone;
  const Shape input = bind_input(create, stream);
  bind_columns(create, with_built_ins_only(catalog, settings.zone, {input, stream.name}), stream);
  const ExpressionBinder columns = with_built_ins_only(catalog, settings.zone, {stream.shape, stream.name});
  if (!create.primary_key.empty()) bind_key(create, columns, stream);
  if (create.watermark) bind_watermark(*create.watermark, columns, stream);
  bind_options({create.options, create.name.span}, catalog.builtins(), stream);
  if (create.says_table && !create.watermark && stream.key.empty() && stream.connector.empty() &&
      !stream.options.has("retention"))
    stream.retention = forever;
  check_keys_are_exact(create, stream);
  stream.statement = create;
  return stream;
}

StreamDefinition bind_alteration(const ast::AlterStream& alter, const StreamDefinition& stream,
                                 const Catalog& catalog) {
  ast::CreateStream create = stream.statement;
  create.columns.insert(create.columns.end(), alter.columns.begin(), alter.columns.end());
  // All but the new parts were written in another script.
  create.name.span = alter.name.span;
  for (ast::ColumnDefinition& column : std::span(create.columns).first(stream.statement.columns.size()))
    column.name.span = alter.name.span;
  for (ast::Option& option : create.options) option.key.span = option.value.span = alter.name.span;

  const Options changes(alter.options, alter.name.span);
  const std::vector<std::string> alterable = known_options(nullptr, {});
  for (const ast::Option& option : alter.options) {
    const bool is_own = std::ranges::count(alterable, lower_case(option.key.text)) > 0;
    if (same_name(option.key.text, "connector") || (!is_own && stream.options.has(option.key.text)))
      throw UserError(ErrorCode::invalid, "where a stream's rows come from cannot be altered", option.key.span);
  }
  changes.check_known(alterable);
  std::erase_if(create.options, [&](const ast::Option& option) { return changes.has(option.key.text); });
  create.options.insert(create.options.end(), alter.options.begin(), alter.options.end());
  return bind_stream(create, catalog, {stream.zone});
}

}  // namespace weir
