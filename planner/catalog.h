#pragma once

#include <memory>

#include "planner/builtins.h"
#include "planner/definitions.h"

namespace weir {

struct CatalogEntry {
  std::string name;
  /// The statement that made it.
  std::string sql;
  /// The objects that it names, which cannot be dropped from under it.
  std::vector<std::string> reads;
  std::variant<StreamDefinition, ViewDefinition, SinkDefinition> definition;

  ast::ObjectKind kind() const { return static_cast<ast::ObjectKind>(definition.index()); }
  const StreamDefinition* stream() const { return std::get_if<StreamDefinition>(&definition); }
  const ViewDefinition* view() const { return std::get_if<ViewDefinition>(&definition); }
  const SinkDefinition* sink() const { return std::get_if<SinkDefinition>(&definition); }

  /// The query that runs under this name, if any.
  const PhysicalPlan* plan() const;
};

using CatalogEntryPtr = std::shared_ptr<const CatalogEntry>;

std::string_view to_string(ast::ObjectKind kind);

/// Streams, views and sinks, which share one set of names. Entries never change, so they can be shared across threads;
/// the catalog itself is for one thread.
class Catalog {
 public:
  explicit Catalog(Builtins builtins) : builtins_(std::move(builtins)) {}

  const Builtins& builtins() const { return builtins_; }

  /// In order of creation, so each comes after those that it reads.
  const std::vector<CatalogEntryPtr>& entries() const { return entries_; }

  CatalogEntryPtr find(std::string_view name) const;

  /// Throws a UserError with the nearest name if there is none, or if it is of another kind.
  CatalogEntryPtr get(const ast::Name& name, std::optional<ast::ObjectKind> kind = {}) const;

  /// All that read `name`, at any remove, each before those that it reads.
  std::vector<CatalogEntryPtr> dependents(const std::string& name) const;

  void add(CatalogEntryPtr entry) { entries_.push_back(std::move(entry)); }
  void remove(const CatalogEntryPtr& entry) { std::erase(entries_, entry); }

 private:
  Builtins builtins_;
  std::vector<CatalogEntryPtr> entries_;
};

}  // namespace weir
