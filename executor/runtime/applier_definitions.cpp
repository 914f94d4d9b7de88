// The part of Applier that does what a `CREATE`, `ALTER` or `DROP` says.
#include <spdlog/spdlog.h>

#include "executor/runtime/applier.h"
#include "parser/parser.h"
#include "planner/bind/ddl_binder.h"

namespace weir {

std::vector<CatalogEntryPtr> doomed_by(const ast::Drop& drop, const Catalog& catalog) {
  if (drop.if_exists && !catalog.find(drop.name.text)) return {};
  const CatalogEntryPtr entry = catalog.get(drop.name, drop.kind);
  std::vector<CatalogEntryPtr> doomed = catalog.dependents(entry->name);
  if (!doomed.empty() && !drop.cascade) {
    throw UserError(ErrorCode::invalid, fmt::format("{} reads {}", describe(*doomed.front()), shown(entry->name)),
                    drop.name.span, "drop that first, or add CASCADE")
        .with_sql_state("2BP01");
  }
  std::ranges::reverse(doomed);
  doomed.push_back(entry);
  return doomed;
}

/// For a `CREATE` that was accepted when it was logged, and that this release refuses. It has no rows yet.
void Applier::hold_in_its_place(const ast::Statement& statement, const Definition& definition, const UserError& refusal,
                                LogPosition position) {
  const ast::ObjectKind kind = kind_of(statement);
  const std::string& name = creation_of(statement)->name.text;
  const std::string fault = fmt::format("this release of Weir refuses its definition: {}", refusal.what());
  if (registry_.catalog().find(name)) {
    const std::shared_ptr<LiveView> replaced = registry_.named(name).view;
    return replaced ? replaced->hold(fault)
                    : spdlog::warn("upgrade: {} is left as it was before it was replaced, since {}", name, fault);
  }
  const auto* view = std::get_if<ast::CreateView>(&statement.node);
  const bool has_rows = kind == ast::ObjectKind::sink || (view != nullptr && view->materialized);
  RunningObject object{
      stand_in(kind, name, definition, {}, has_rows ? std::optional{PlanOutline{}} : std::nullopt, fault), position};
  if (has_rows) {
    object.view = std::make_shared<LiveView>(factory_.view_setup(object.entry));
    registry_.dataflow().join(object.view, position, registry_.clock());
  }
  if (kind == ast::ObjectKind::sink)
    object.sink = NewSink(registry_, factory_, object.entry, true).install(object.view, position, position);
  registry_.add(std::move(object));
}

void Applier::install(CatalogChange& change, LogPosition position) {
  removed_ = change.install(position);
  for (const RunningObject& old : removed_) feeds_.cut_off(old.entry->name, was_replaced(*old.entry));
}

void Applier::replay_creation(const ast::Statement& statement, const Definition& definition, const Commit& commit) {
  std::optional<CatalogChange> change;
  try {
    change.emplace(registry_, factory_, reader_, statement, definition, commit.starts);
  } catch (const UserError& refusal) {
    if (refusal.code() == ErrorCode::storage || kind_of(statement) == ast::ObjectKind::stream) throw;
    return hold_in_its_place(statement, definition, refusal, commit.position);
  }
  change->complete({});
  install(*change, commit.position);
}

void Applier::enact(const Commit& commit) {
  if (prepared_ != nullptr) return install(*prepared_, commit.position);
  std::vector<std::string> notes;
  const Definition definition = from_stored(commit.definition.value(), factory_.options(), notes);
  for (const std::string& note : notes) spdlog::warn("upgrade: {}", note);
  const ast::Statement statement = parse_script(definition.sql).at(0);
  if (const auto* drop = std::get_if<ast::Drop>(&statement.node)) {
    for (const CatalogEntryPtr& entry : doomed_by(*drop, registry_.catalog())) {
      feeds_.cut_off(entry->name, was_dropped(*entry));
      removed_.push_back(registry_.drop(entry));
    }
  } else if (std::holds_alternative<ast::AlterStream>(statement.node)) {
    registry_.alter(factory_.make_rules(bind_entry(statement, definition, registry_.catalog())), clock_.now().elapsed);
  } else if (const auto* alter = std::get_if<ast::AlterSink>(&statement.node)) {
    const ExistingRows choice = bind_sink_alteration(*alter, registry_.catalog());
    registry_.named(alter->name.text).sink->set_choice(choice);
  } else {
    replay_creation(statement, definition, commit);
  }
}

}  // namespace weir
