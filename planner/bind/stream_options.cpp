#include "planner/bind/stream_options.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/catalog/lookup_copies.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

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
  // Flink's. Those that ignore errors mean 'on-error' = 'skip', and the others are not needed.
  known.insert(known.end(),
               {"csv.ignore-parse-errors", "json.ignore-parse-errors", "json.timestamp-format.standard", "lookup.cache",
                "lookup.cache.max-rows", "lookup.cache.ttl", "debezium-json.schema-include",
                "debezium-json.timestamp-format.standard", "debezium-json.ignore-parse-errors"});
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

void bind_reading(const Options& options, bool is_followed, bool gives_changes, StreamDefinition& stream) {
  stream.text = bind_text_rules(options);
  if (stream.text.format == FormatKind::raw && !stream.copied_key &&
      (stream.positional_fields() > 1 || !stream.input[0].type.is(TypeKind::string))) {
    throw options.error("format", "the format 'raw' needs one STRING column for the line",
                        "compute the others from it, as in: status AS REGEXP_EXTRACT(line, '…', 1)");
  }
  stream.poll_interval = is_followed ? std::chrono::milliseconds{1} : options.duration("source.monitor-interval");
  if (stream.poll_interval == Duration{})
    throw options.error("source.monitor-interval", "'source.monitor-interval' must be positive");
  const std::optional<size_t> on_error = options.choice("on-error", std::array<std::string, 2>{"fail", "skip"});
  // A row that was skipped would leave a part of its transaction applied.
  const bool must_skip = stream.poll_interval && !gives_changes;
  if (must_skip && on_error == 0)
    throw options.error("on-error",
                        "followed files and Kafka always skip bad rows, since there is no request to refuse");
  const bool ignores_errors = options.flag("csv.ignore-parse-errors") || options.flag("json.ignore-parse-errors") ||
                              options.flag("debezium-json.ignore-parse-errors");
  stream.skip_bad_rows = (on_error ? on_error == 1 : ignores_errors) || must_skip;
}

void check_format_fits(const Options& options, bool has_messages, const StreamDefinition& stream) {
  const std::string key = options.has("value.format") ? "value.format" : "format";
  const FormatKind format = stream.text.format;
  if (has_messages && is_typed(format))
    throw options.error(key, fmt::format("the format '{}' is for files, and not for messages", to_string(format)),
                        format == FormatKind::avro ? "use 'avro-confluent', with a schema registry" : "");
  if (!has_messages && format == FormatKind::avro_confluent)
    throw options.error(key, "a schema registry is only for Kafka", "for container files, use 'avro'");
  if (!stream.text.is_change_feed) return;
  if (stream.key.empty())
    throw options.error(key, "Debezium's events change the rows of a table, so it needs a PRIMARY KEY",
                        "declare it with CREATE TABLE, and give it the key of the source's table");
  if (options.has("dedup.key"))
    throw options.error("dedup.key",
                        "a change feed needs no 'dedup.key', since an event that comes twice changes nothing");
}

std::vector<size_t> bind_outside_fields(const Options& options, const StreamDefinition& stream) {
  if (options.choice("value.fields-include", std::array<std::string, 2>{"ALL", "EXCEPT_KEY"}) != 1)
    return bind_listed_columns(options, ast::partition_option, stream.input);
  if (stream.key.empty()) options.required("key.fields");
  return options.has("key.fields") ? bind_listed_columns(options, "key.fields", stream.input) : key_fields(stream);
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
  const ConnectorSignature* source = builtins.connector(target.name, ConnectorSignature::Role::source);
  // In dialect 1, 'upsert-kafka' could only be written.
  stream.is_write_only = source == nullptr || (source->needs_key && (stream.key.empty() || builtins.dialect == 1));
  stream.is_updated_outside = target.takes == ConnectorSignature::Takes::upserts;
  stream.may_be_missing = !stream.event_time && (stream.options.has("format") || stream.options.has("value.format")) &&
                          std::ranges::all_of(stream.options.all(), is_for_writing);
}

}  // namespace

std::vector<std::string> alterable_option_names() { return known_options(nullptr, {}); }

void bind_stream_options(const Options& options, const Builtins& builtins, StreamDefinition& stream) {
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
  bind_reading(options, is_followed, connector != nullptr && connector->gives_changes, stream);
  if (connector != nullptr && connector->gives_changes) {
    if (stream.key.empty())
      throw options.error("connector", "this connector follows the changes of a table, so it needs a PRIMARY KEY",
                          "declare it with CREATE TABLE, and give it the key of the source's table");
    stream.text.is_change_feed = true;
  }
  check_format_fits(options, connector != nullptr && connector->has_messages, stream);
  stream.outside_fields = bind_outside_fields(options, stream);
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

}  // namespace weir
