#include "planner/file_streams.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/value/text.h"

namespace weir {
namespace {

std::string first_name_for(const std::string& path) { return quoted_with('\'', printable(path)); }

}  // namespace

Options file_options(const ast::FileName& file) {
  std::vector<std::string> known = text_option_names();
  known.emplace_back("on-error");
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

std::string declaration_for(const ast::FileName& file, const InferredInput& input, const Catalog& catalog) {
  std::string name = first_name_for(file.path.text);
  for (int number = 2; catalog.find(name); ++number)
    name = fmt::format("{} {}", first_name_for(file.path.text), number);
  std::vector<std::string> columns;
  columns.reserve(input.columns.size());
  for (const Field& column : input.columns)
    columns.push_back(quoted_with('`', column.name) + ' ' + to_string(column.type));

  const Options given = file_options(file);
  std::vector<std::string> options;
  const auto add = [&](const std::string& key, const std::string& value) {
    options.push_back(quoted_with('\'', key) + " = " + quoted_with('\'', value));
  };
  for (const ast::Option& option : given.all()) add(option.key.text, option.value.text);
  for (const auto& [key, value] : input.options) {
    if (!given.has(key)) add(key, value);
  }
  return fmt::format("CREATE STREAM {} ({}) WITH ({})", quoted_with('`', name), joined(columns, ", "),
                     joined(options, ", "));
}

bool stands_for_file(const CatalogEntry& entry) {
  const ast::Option* path = entry.stream() != nullptr ? entry.stream()->options.find("path") : nullptr;
  return path != nullptr && entry.name.starts_with(first_name_for(path->value.text));
}

CatalogEntryPtr stream_for(const ast::FileName& file, const Catalog& catalog) {
  const auto is_for_it = [&](const CatalogEntryPtr& entry) {
    return stands_for_file(*entry) && entry->stream()->options.required("path") == file.path.text;
  };
  const auto found = std::find_if(catalog.entries().rbegin(), catalog.entries().rend(), is_for_it);
  if (found == catalog.entries().rend()) throw std::logic_error("no stream has been declared for a file");
  return *found;
}

}  // namespace weir
