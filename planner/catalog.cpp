#include "planner/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/value/text.h"

namespace weir {

const PhysicalPlan* CatalogEntry::plan() const {
  if (stream() != nullptr) return nullptr;
  const std::optional<PhysicalPlan>& own = view() != nullptr ? view()->plan : sink()->plan;
  return own ? &*own : nullptr;
}

std::string_view to_string(ast::ObjectKind kind) {
  static constexpr std::array names{"stream", "view", "sink"};
  return names.at(static_cast<size_t>(kind));
}

CatalogEntryPtr Catalog::find(std::string_view name) const {
  const auto found = std::ranges::find_if(entries_, [name](const auto& entry) { return same_name(entry->name, name); });
  return found == entries_.end() ? nullptr : *found;
}

CatalogEntryPtr Catalog::get(const ast::Name& name, std::optional<ast::ObjectKind> kind) const {
  CatalogEntryPtr entry = find(name.text);
  if (entry && kind && entry->kind() != *kind) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} is a {}, not a {}", shown(entry->name), to_string(entry->kind()), to_string(*kind)),
                    name.span);
  }
  if (entry) return entry;
  const bool system = lower_case(name.text).starts_with("sys.");
  std::vector<std::string> names = system ? names_of(builtins_.system_tables) : std::vector<std::string>{};
  for (const CatalogEntryPtr& other : entries_) {
    if (!system && (!kind || other->kind() == *kind)) names.push_back(other->name);
  }
  throw UserError(ErrorCode::unknown_name,
                  fmt::format("no {} {}", kind ? to_string(*kind) : "stream or view", shown(name.text)), name.span,
                  suggestion(name.text, names));
}

std::vector<CatalogEntryPtr> Catalog::dependents(const std::string& name) const {
  std::set<std::string> reached{name};
  std::vector<CatalogEntryPtr> found;
  for (const CatalogEntryPtr& entry : entries_) {
    if (std::ranges::none_of(entry->reads, [&](const std::string& read) { return reached.contains(read); })) continue;
    reached.insert(entry->name);
    found.insert(found.begin(), entry);
  }
  return found;
}

}  // namespace weir
