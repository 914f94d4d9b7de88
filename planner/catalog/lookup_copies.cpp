#include "planner/catalog/lookup_copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "parser/value/text.h"
#include "planner/catalog/file_streams.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

constexpr std::string_view name_prefix = "LOOKUP(";

constexpr std::string_view identity_column = "_weir_row STRING PRIMARY KEY";

/// FNV-1a, which tells the copies of tables of one name apart.
uint32_t fingerprint(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
  return hash;
}

bool is_copy(const CatalogEntry& entry) {
  return entry.stream() != nullptr && entry.stream()->copied_key && entry.origin.author == Definition::Author::weir;
}

}  // namespace

std::optional<LookupCopy> copy_for(const CatalogEntry& table, const Catalog& catalog) {
  const StreamDefinition* stream = table.stream();
  if (stream == nullptr || stream->poll_interval) return std::nullopt;
  const ConnectorSignature* connector =
      catalog.builtins().connector(stream->connector, ConnectorSignature::Role::source);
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
  columns.resize(stream->positional_fields());
  const std::string body = fmt::format("({}, {}) {}", spelt(columns), identity_column, spelt(options));
  const std::string name_start = fmt::format("{}{}) ", name_prefix, table.name);
  for (const CatalogEntryPtr& entry : catalog.entries()) {
    if (!is_copy(*entry) || !entry->name.starts_with(name_start)) continue;
    const Definition made = entry->statements().front();
    if (made.sql.ends_with(body) && made.zone == table.origin.zone && made.folder == table.origin.folder)
      return LookupCopy{entry, made, !key.empty()};
  }
  const std::string name =
      fmt::format("{}{:08x}", name_start, fingerprint(body + table.origin.zone + table.origin.folder));
  const std::string sql = fmt::format("CREATE STREAM {} {}", quoted_with('`', name), body);
  return LookupCopy{nullptr, {sql, table.origin.zone, table.origin.folder, Definition::Author::weir}, !key.empty()};
}

bool is_spelt_as_copy(std::string_view sql) {
  return sql.starts_with(fmt::format("CREATE STREAM `{}", name_prefix)) &&
         sql.find(fmt::format("{}) WITH ('{}'", identity_column, copied_key_option)) != std::string_view::npos;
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
  return is_copy(entry) && std::ranges::none_of(catalog.entries(), [&](const CatalogEntryPtr& table) {
           const std::optional<LookupCopy> copy = copy_for(*table, catalog);
           return copy && copy->entry.get() == &entry;
         });
}

}  // namespace weir
