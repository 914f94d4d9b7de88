#include "planner/catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/text.h"

namespace weir {
namespace {

std::string with_article(ast::ObjectKind kind) {
  return (kind == ast::ObjectKind::aggregate ? "an " : "a ") + std::string(to_string(kind));
}

}  // namespace

Settings Definition::settings() const {
  Settings settings;
  settings.set({{std::string(Settings::zone_key), {}}, {zone, {}}});
  settings.state_lifetime = state_lifetime;
  return settings;
}

std::vector<Definition> CatalogEntry::statements() const {
  std::vector<Definition> all =
      stream() != nullptr && !reads.empty() ? reads[0]->statements() : std::vector<Definition>{};
  all.push_back(origin);
  return all;
}

const PhysicalPlan* CatalogEntry::plan() const {
  if (view() == nullptr && sink() == nullptr) return nullptr;
  const std::optional<PhysicalPlan>& own = view() != nullptr ? view()->plan : sink()->plan;
  return own ? &*own : nullptr;
}

std::string_view to_string(ast::ObjectKind kind) {
  static constexpr std::array names{"stream", "view", "sink", "aggregate", "function"};
  return names.at(static_cast<size_t>(kind));
}

std::string describe(const CatalogEntry& entry) {
  return fmt::format("the {} {}", to_string(entry.kind()), shown(entry.name));
}

bool leads_to(std::span<const CatalogEntryPtr> reads, std::string_view name) {
  std::vector<CatalogEntryPtr> waiting(reads.begin(), reads.end());
  for (std::set<const CatalogEntry*> seen; !waiting.empty();) {
    const CatalogEntryPtr read = std::move(waiting.back());
    waiting.pop_back();
    if (same_name(read->name, name)) return true;
    if (seen.insert(read.get()).second) waiting.insert(waiting.end(), read->reads.begin(), read->reads.end());
  }
  return false;
}

std::shared_ptr<const Builtins> Catalog::with_own_functions() const {
  std::shared_ptr<Builtins> all;
  for (const CatalogEntryPtr& entry : entries_) {
    if (!entry->is_called()) continue;
    if (!all) all = std::make_shared<Builtins>(*builtins_);
    for (std::vector<Signature>* built_in : {&all->functions, &all->aggregates})
      std::erase_if(*built_in, [&](const Signature& other) { return same_name(other.name, entry->name); });
    if (entry->aggregate() != nullptr) all->aggregates.push_back(*entry->aggregate());
    if (entry->function() != nullptr) all->functions.push_back(entry->function()->signature);
  }
  return all ? all : builtins_;
}

Catalog Catalog::in_dialect(uint32_t dialect) const {
  if (dialect == builtins_->dialect) return *this;
  Builtins builtins = *builtins_;
  builtins.dialect = dialect;
  return {std::make_shared<const Builtins>(std::move(builtins)), entries_, limits_, scope_};
}

Catalog Catalog::for_scope(const TokenScope& scope) const {
  std::vector<CatalogEntryPtr> granted;
  std::ranges::copy_if(entries_, std::back_inserter(granted), [&scope](const CatalogEntryPtr& entry) {
    return (entry->stream() != nullptr || entry->view() != nullptr) && grant_for(scope.read, entry->name) != nullptr;
  });
  return {builtins_, std::move(granted), limits_, &scope};
}

CatalogEntryPtr Catalog::find(std::string_view name) const {
  const auto found = std::ranges::find_if(entries_, [name](const auto& entry) { return same_name(entry->name, name); });
  return found == entries_.end() ? nullptr : *found;
}

CatalogEntryPtr Catalog::get(const ast::Name& name, std::optional<ast::ObjectKind> kind) const {
  CatalogEntryPtr entry = find(name.text);
  if (entry && kind && entry->kind() != *kind) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} is {}, not {}", shown(entry->name), with_article(entry->kind()), with_article(*kind)),
        name.span);
  }
  if (entry) return entry;
  if (!kind && same_name(name.text, "ONLY"))
    throw unsupported("ONLY before a table", name.span, "leave it out, since no table inherits from another");
  const bool system = scope_ == nullptr && lower_case(name.text).starts_with("sys.");
  std::vector<std::string> names = system ? names_of(builtins_->system_tables) : std::vector<std::string>{};
  for (const CatalogEntryPtr& other : entries_) {
    if (!system && (!kind || other->kind() == *kind)) names.push_back(other->name);
  }
  const bool is_like_file = scope_ == nullptr && !system && !kind && name.text.find_first_of("./") != std::string::npos;
  throw UserError(ErrorCode::unknown_name,
                  fmt::format("no {} {}", kind ? to_string(*kind) : "stream or view", shown(name.text)), name.span,
                  is_like_file ? "the name of a file goes in single quotes" : suggestion(name.text, names));
}

std::vector<CatalogEntryPtr> Catalog::dependents(const std::string& name) const {
  std::vector<CatalogEntryPtr> found;
  std::ranges::copy_if(entries_, std::back_inserter(found), [&](const CatalogEntryPtr& entry) {
    return entry->name != name && leads_to(entry->reads, name);
  });
  return found;
}

void Catalog::put(CatalogEntryPtr entry) {
  const auto old = std::ranges::find(entries_, find(entry->name));
  (old != entries_.end() ? *old : entries_.emplace_back()) = std::move(entry);
}

}  // namespace weir
