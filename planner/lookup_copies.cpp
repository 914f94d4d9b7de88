#include "planner/lookup_copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "parser/value/text.h"
#include "planner/file_streams.h"
#include "planner/keys.h"

namespace weir {
namespace {

constexpr std::string_view name_prefix = "LOOKUP(";

/// FNV-1a. It is part of stored names.
uint32_t fingerprint(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
  return hash;
}

}  // namespace

std::optional<LookupCopy> copy_for(const CatalogEntry& table, const Builtins& builtins) {
  const StreamDefinition* stream = table.stream();
  if (stream == nullptr || stream->poll_interval) return std::nullopt;
  const ConnectorSignature* connector = builtins.connector(stream->connector, ConnectorSignature::Role::source);
  if (connector == nullptr || std::ranges::count(connector->options, reload_option) == 0) return std::nullopt;

  std::vector<std::string> passed_on = text_option_names();
  passed_on.emplace_back("connector");
  passed_on.insert(passed_on.end(), connector->options.begin(), connector->options.end());
  const std::vector<size_t> key = input_key(*stream);
  OptionList options{{std::string(copied_key_option), key.empty() ? "none" : fmt::format("{}", fmt::join(key, ","))}};
  for (const std::string& option : passed_on) {
    if (stream->options.has(option) || option == "table-name")
      options.emplace_back(option, stream->options.text(option, table.name));
  }
  if (stream->skip_bad_rows) options.emplace_back("on-error", "skip");
  Schema columns = stream->input;
  columns.resize(positional_fields(columns));
  const std::string body = fmt::format("({}, _weir_row STRING PRIMARY KEY) {}", spelt(columns), spelt(options));
  const std::string name =
      fmt::format("{}{}) {:08x}", name_prefix, table.name, fingerprint(body + table.origin.zone + table.origin.folder));
  const std::string sql = fmt::format("CREATE STREAM {} {}", quoted_with('`', name), body);
  return LookupCopy{name, {sql, table.origin.zone, table.origin.folder}, !key.empty()};
}

std::optional<std::vector<size_t>> copied_key_of(const StreamDefinition& stream, const Options& options) {
  const Schema& input = stream.input;
  if (!stream.name.starts_with(name_prefix) || !options.has(copied_key_option) || stream.key.empty() ||
      input.size() < 3 || !input.end()[-2].type.is(TypeKind::string))
    return std::nullopt;
  std::vector<size_t> key;
  for (const std::string& number : split_trimmed(options.text(copied_key_option, ""), ',')) {
    size_t leaf = SIZE_MAX;
    std::from_chars(number.data(), number.data() + number.size(), leaf);
    if (leaf < leaf_count(input) - 2) key.push_back(leaf);
  }
  return key;
}

bool is_abandoned_copy(const CatalogEntry& entry, const Catalog& catalog) {
  return entry.stream() != nullptr && entry.stream()->copied_key &&
         std::ranges::none_of(catalog.entries(), [&](const CatalogEntryPtr& table) {
           const std::optional<LookupCopy> copy = copy_for(*table, catalog.builtins());
           return copy && copy->name == entry.name;
         });
}

}  // namespace weir
