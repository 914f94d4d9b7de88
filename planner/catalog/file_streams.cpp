#include "planner/catalog/file_streams.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/value/text.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

std::string first_name_for(const std::string& path) { return quoted_with('\'', printable(path)); }

}  // namespace

std::string spelt(const Schema& columns) {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const Field& column : columns) parts.push_back(quoted_with('`', column.name) + ' ' + to_string(column.type));
  return joined(parts, ", ");
}

std::string spelt(const OptionList& options) {
  std::vector<std::string> parts;
  parts.reserve(options.size());
  for (const auto& [key, value] : options) parts.push_back(quoted_with('\'', key) + " = " + quoted_with('\'', value));
  return "WITH (" + joined(parts, ", ") + ')';
}

Options file_options(const ast::FileName& file) {
  std::vector<std::string> known = text_option_names();
  known.insert(known.end(), {"on-error", std::string(reload_option)});
  for (const ast::Option& option : file.options) {
    if (same_name(option.key.text, "source.monitor-interval"))
      throw unsupported("following a file in FROM", option.key.span,
                        "declare it with CREATE STREAM; DESCRIBE shows its columns");
  }
  const Options hint(file.options, file.path.span);
  hint.check_known(known);
  hint.choice("on-error", std::array<std::string, 2>{"fail", "skip"});
  if (file.path.text.empty()) throw UserError(ErrorCode::invalid, "a file needs a name", file.path.span);
  std::vector<ast::Option> options{{{"connector", {}}, {"filesystem", {}}}, {{"path", {}}, file.path}};
  options.insert(options.end(), file.options.begin(), file.options.end());
  return {std::move(options), file.path.span};
}

Definition declaration_for(const ast::FileName& file, const InferredInput& input, const Catalog& catalog,
                           Definition statement) {
  std::string name = first_name_for(file.path.text);
  for (int number = 2; catalog.find(name); ++number)
    name = fmt::format("{} {}", first_name_for(file.path.text), number);
  const Options given = file_options(file);
  OptionList options;
  for (const auto& [key, value] : given.all()) options.emplace_back(key.text, value.text);
  std::ranges::copy_if(input.options, std::back_inserter(options),
                       [&](const auto& option) { return !given.has(option.first); });
  return {fmt::format("CREATE STREAM {} ({}) {}", quoted_with('`', name), spelt(input.columns), spelt(options)),
          std::move(statement.zone), std::move(statement.folder), Definition::Author::weir};
}

bool is_spelt_for_file(const ast::CreateStream& stream, std::string_view sql) {
  OptionList options;
  for (const auto& [key, value] : stream.options) options.emplace_back(key.text, value.text);
  return options.size() >= 2 && options[1].first == "path" &&
         stream.name.text.starts_with(first_name_for(options[1].second)) &&
         sql.starts_with(fmt::format("CREATE STREAM {} (`", quoted_with('`', stream.name.text))) &&
         sql.ends_with(spelt(options));
}

bool stands_for_file(const CatalogEntry& entry) {
  return entry.stream() != nullptr && entry.origin.author == Definition::Author::weir && !entry.stream()->copied_key;
}

CatalogEntryPtr stream_for(const ast::FileName& file, const Catalog& catalog) {
  const auto is_for_it = [&](const CatalogEntryPtr& entry) {
    if (!stands_for_file(*entry)) return false;
    const Options& options = entry->stream()->options;
    return options.required("path") == file.path.text &&
           std::ranges::all_of(file.options, [&](const ast::Option& option) {
             return options.text(option.key.text, "") == option.value.text;
           });
  };
  const auto found = std::find_if(catalog.entries().rbegin(), catalog.entries().rend(), is_for_it);
  if (found == catalog.entries().rend()) throw std::logic_error("no stream has been declared for a file");
  return *found;
}

}  // namespace weir
