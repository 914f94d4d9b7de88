#pragma once

#include <memory>

#include "parser/limits.h"
#include "planner/catalog/builtins.h"
#include "planner/catalog/definitions.h"
#include "planner/catalog/token_scope.h"

namespace weir {

/// A statement that defines or drops an object, with the context that is needed to bind it again with the same meaning.
struct Definition {
  /// Weir declares streams of its own, for files that a query names and for tables that it looks up.
  enum class Author : uint8_t { user, init_script, weir };

  std::string sql;
  std::string zone;
  /// The folder that relative paths in `sql` start from.
  std::string folder;
  Author author = Author::user;
  /// The dialect that the statement was written in. It never changes, because the plan and its stored state depend on
  /// it.
  uint32_t dialect = present_dialect;
  /// The text as it was written, if Weir has spelt `sql` in another way.
  std::string original_sql{};
  /// The dialect that `sql` is spelt in, which an upgrade raises.
  uint32_t sql_dialect = dialect;
  /// See `Settings::state_lifetime`.
  Duration state_lifetime{};

  Settings settings() const;
};

/// One version of a stream, view, sink, aggregate or function. Binding `origin` among `reads` alone gives the same
/// entry again.
struct CatalogEntry {
  std::string name;
  Definition origin;
  /// The objects that the definition names, in the versions that it was bound against. For an `ALTER`, this is the
  /// stream's previous version.
  std::vector<CatalogEntryPtr> reads;
  std::variant<StreamDefinition, ViewDefinition, SinkDefinition, Signature, FunctionDefinition> definition;
  /// Why this release could not bind the stored `origin` as before. If set, `definition` is only a stand-in; see
  /// stand_ins.h.
  std::optional<std::string> fault{};

  ast::ObjectKind kind() const { return static_cast<ast::ObjectKind>(definition.index()); }
  const StreamDefinition* stream() const { return std::get_if<StreamDefinition>(&definition); }
  const ViewDefinition* view() const { return std::get_if<ViewDefinition>(&definition); }
  const SinkDefinition* sink() const { return std::get_if<SinkDefinition>(&definition); }
  const Signature* aggregate() const { return std::get_if<Signature>(&definition); }

  const FunctionDefinition* function() const { return std::get_if<FunctionDefinition>(&definition); }
  /// Whether this is a function or an aggregate.
  bool is_called() const { return aggregate() != nullptr || function() != nullptr; }
  /// The query that runs under this name, if any.
  const PhysicalPlan* plan() const;
  /// Returns the object's `CREATE`, followed by each `ALTER`.
  std::vector<Definition> statements() const;
};

std::string_view to_string(ast::ObjectKind kind);

/// Returns text for messages, such as `the view "spend"`.
std::string describe(const CatalogEntry& entry);

/// Whether `name` is among `reads`, or among the objects that they read, directly or indirectly.
bool leads_to(std::span<const CatalogEntryPtr> reads, std::string_view name);

/// Streams, views, sinks, aggregates and functions, which share one set of names. Entries never change, so they can be
/// shared across threads; the catalog itself is for one thread.
class Catalog {
 public:
  explicit Catalog(Builtins builtins) : builtins_(std::make_shared<const Builtins>(std::move(builtins))) {}

  const Builtins& builtins() const { return *builtins_; }
  /// Returns the built-ins, together with the users' functions and aggregates.
  std::shared_ptr<const Builtins> with_own_functions() const;
  /// The same entries, for binding a definition that was written in that dialect.
  Catalog in_dialect(uint32_t dialect) const;

  /// Each entry comes after the entries that it reads.
  const std::vector<CatalogEntryPtr>& entries() const { return entries_; }

  /// A catalog of these entries alone, with no scope.
  Catalog of(std::vector<CatalogEntryPtr> entries) const { return {builtins_, std::move(entries), limits_, nullptr}; }

  /// The limits for binding a query. They are `Limits::widest()` unless `under` has set others.
  const Limits& limits() const { return limits_; }
  Catalog under(const Limits& limits) const { return {builtins_, entries_, limits, scope_}; }

  /// Returns a catalog of only the streams and views that `scope` may read. Queries that are bound against it see only
  /// the scope's rows. `scope` must outlive the catalog.
  Catalog for_scope(const TokenScope& scope) const;
  /// Returns null if no scope restricts this catalog.
  const TokenScope* scope() const { return scope_; }

  CatalogEntryPtr find(std::string_view name) const;

  /// Throws a UserError if there is no such object, or if it is not of `kind`.
  CatalogEntryPtr get(const ast::Name& name, std::optional<ast::ObjectKind> kind = {}) const;

  /// Returns the objects that read `name`, directly or indirectly. Each comes after the objects that it reads.
  std::vector<CatalogEntryPtr> dependents(const std::string& name) const;

  /// Adds `entry`, or replaces the entry that has its name.
  void put(CatalogEntryPtr entry);
  void remove(const CatalogEntryPtr& entry) { std::erase(entries_, entry); }

 private:
  Catalog(std::shared_ptr<const Builtins> builtins, std::vector<CatalogEntryPtr> entries, const Limits& limits,
          const TokenScope* scope)
      : builtins_(std::move(builtins)), entries_(std::move(entries)), limits_(limits), scope_(scope) {}

  std::shared_ptr<const Builtins> builtins_;
  std::vector<CatalogEntryPtr> entries_;
  Limits limits_ = Limits::widest();
  const TokenScope* scope_ = nullptr;
};

}  // namespace weir
