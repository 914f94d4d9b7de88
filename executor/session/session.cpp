#include "executor/session/session.h"

#include "executor/platform/wait_scope.h"
#include "executor/session/init_script.h"
#include "executor/session/read_only.h"
#include "executor/session/transaction.h"
#include "executor/session/writes.h"
#include "parser/parser.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/update_binder.h"
#include "planner/postgres/client_settings.h"

namespace weir {
namespace {

constexpr const char* read_only_key = "transaction_read_only";

/// An `INSERT INTO` with a query is a sink, unless its target is a stream of Weir's own.
std::optional<ast::Statement> as_plain_insert(const ast::Statement& statement, const Backend& backend) {
  const auto* sink = std::get_if<ast::CreateSink>(&statement.node);
  if (sink == nullptr || !sink->table || sink->options.at(0).value.text != "keep") return std::nullopt;
  const CatalogEntryPtr target = backend.catalog().find(sink->table->text);
  if (!target || target->stream() == nullptr || !target->stream()->connector.empty()) return std::nullopt;
  return ast::Statement{ast::InsertQuery{*sink->table, sink->columns, as_query(sink->source)}, statement.span,
                        statement.file_use, statement.parameters};
}

struct HeaderCatcher final : ResultReceiver {
  void begin(const ResultHeader& header) override {
    columns = header.columns;
    throw ResultUnwanted();
  }

  Schema columns;
};

/// Binds a statement that reads or writes rows, and returns the columns of its query.
std::optional<Schema> bind_without_running(const StatementContext& context) {
  const auto& node = context.statement.node;
  const auto plan = [&](const ast::Query& query) {
    return plan_query(query, context.catalog().first, context.script.settings, QueryMode::one_off).output.schema;
  };
  if (const auto* select = std::get_if<ast::Select>(&node)) return plan(*select->query);
  if (const auto* insert = std::get_if<ast::InsertQuery>(&node)) plan(*insert->query);
  if (const auto* update = std::get_if<ast::Update>(&node))
    plan(spell_as_query(*update, writable_stream(context.backend, update->table)->rules()->definition).query);
  if (const auto* insert = std::get_if<ast::Insert>(&node)) {
    const Catalog catalog = context.backend.catalog();
    if (const ast::QueryPtr query = values_as_selects(insert->rows, catalog)) {
      plan(*query);
    } else {
      bind_insert(*insert, stream_for_values(context.backend, insert->stream)->rules()->definition,
                  *catalog.with_own_functions(), context.script.settings);
    }
  }
  return std::nullopt;
}

bool sets_a_timeout(const ast::Statement& statement) {
  const auto* set = std::get_if<ast::SetForClient>(&statement.node);
  if (set == nullptr || !set->value) return false;
  Settings tried;
  postgres::set_for_client(tried, set->name, *set->value);
  return postgres::statement_timeout(tried) != Duration{};
}

UserError no_transaction(Span span) {
  return UserError(ErrorCode::invalid, "savepoints are only for a transaction, between BEGIN and COMMIT", span)
      .with_sql_state("25P01");
}

}  // namespace

struct Session::Savepoint {
  std::string name;
  Transaction::Mark mark;
  Settings settings;
  Settings lasting_settings;
  size_t definitions = 0;
};

Session::Session(Backend& backend, const Settings& settings)
    : backend_(backend), first_settings_(settings), settings_(settings) {}

Session::~Session() = default;

Session::Status Session::status() const {
  return !transaction_ ? Status::idle : has_failed_ ? Status::failed : Status::in_transaction;
}

void Session::fail() { has_failed_ = transaction_ != nullptr; }

std::vector<ast::Statement> Session::parse(const Script& script) const try {
  std::vector<ast::Statement> statements =
      parse_script(script.sql, script.is_own ? Limits::widest() : backend_.options.limits);
  if (script.tenant) std::ranges::for_each(statements, check_only_selects);
  if (script.is_read_only) std::ranges::for_each(statements, check_only_reads);
  if (script.only_sends) std::ranges::for_each(statements, check_only_sends);
  return statements;
} catch (UserError& error) {
  error.locate(script.sql);
  throw;
}

void Session::check_can_run(const ast::Statement& statement) const {
  using Act = ast::Transaction::Act;
  const auto* control = std::get_if<ast::Transaction>(&statement.node);
  if (has_failed_ &&
      (control == nullptr ||
       std::ranges::count(std::array{Act::commit, Act::end, Act::roll_back, Act::roll_back_to}, control->act) == 0))
    throw UserError(ErrorCode::invalid, "a statement of this transaction has failed, so it takes nothing but ROLLBACK")
        .with_sql_state("25P02");
  if (settings_.client.empty() || only_gives_rows(statement) || is_about_session(statement)) return;
  if (postgres::find_setting(settings_, transaction_ ? read_only_key : "default_transaction_read_only") == "on")
    throw UserError(ErrorCode::forbidden, "a read-only transaction cannot change anything").with_sql_state("25006");
}

template <class Work>
void Session::in_context(Script& script, const ast::Statement& statement, ResultReceiver& receiver,
                         bool may_guess_types, Work work) try {
  const std::optional<ast::Statement> insert = as_plain_insert(statement, backend_);
  const ast::Statement& own = insert ? *insert : statement;
  const auto [begin, end] = own.span;
  const std::shared_ptr<RunningQuery> running = backend_.queries.begin(
      std::string_view(script.sql).substr(begin, end - begin), backend_.clock.wall(), script.cancelled);
  if (script.tenant) {
    script.tenant->guard(running->cancellation);
    running->cancellation.start_timer();
  }
  running->cancellation.check();
  const WaitScope waits(running->cancellation.token());
  check_can_run(own);
  fill_parameters(own, script.parameters);
  script.settings = settings_;
  script.settings.now = backend_.clock.wall();
  const auto run_with = [&](NamedFiles files) {
    work(StatementContext{backend_, script, own, receiver, *running, is_last_statement_, std::move(files),
                          transaction_.get()});
  };
  if (may_guess_types)
    return NamedFiles::with_guesses(backend_, own.file_use, script.settings, running->cancellation, run_with);
  run_with(creation_of(own) != nullptr
               ? NamedFiles{}
               : NamedFiles::for_reading(backend_, own.file_use, script.settings, running->cancellation));
} catch (UserError& error) {
  error.locate(script.sql, statement.span);
  throw;
}

void Session::run(Script& script, const ast::Statement& statement, ResultReceiver& receiver) {
  const bool may_guess_types = std::holds_alternative<ast::Select>(statement.node) && !script.changelog;
  in_context(script, statement, receiver, may_guess_types, [this](const StatementContext& context) {
    if (init_ == nullptr || !init_->takes_care_of(context)) dispatch(context);
  });
}

Schema Session::describe(Script& script, const ast::Statement& statement) {
  HeaderCatcher header;
  in_context(script, statement, header, false, [&header](const StatementContext& context) {
    const auto* set = std::get_if<ast::Set>(&context.statement.node);
    if (std::optional<Schema> columns = bind_without_running(context)) {
      header.columns = std::move(*columns);
    } else if (set != nullptr ? !set->setting
                              : only_gives_rows(context.statement) &&
                                    !std::holds_alternative<ast::CopyOut>(context.statement.node)) {
      run_statement(context);
    }
  });
  return header.columns;
}

void Session::dispatch(const StatementContext& context) {
  const ast::Statement& statement = context.statement;
  std::vector<std::string> notices;
  if (const auto* control = std::get_if<ast::Transaction>(&statement.node)) {
    control_transaction(context, *control, notices);
  } else if (const auto* own = std::get_if<ast::Set>(&statement.node); own != nullptr && own->setting) {
    bool is_known = false;
    change_settings(false, [&, &setting = *own->setting](Settings& settings) { is_known = settings.set(setting); });
    if (!is_known) notices.push_back(shown(own->setting->key.text) + " is a setting of Flink's, and does nothing here");
  } else if (const auto* set = std::get_if<ast::SetForClient>(&statement.node)) {
    set_for_client(*set);
    if (auto notice = set->value ? postgres::notice_if_ignored(set->name.text, *set->value) : std::nullopt)
      notices.push_back(std::move(*notice));
  } else if (const auto* deallocate = std::get_if<ast::Deallocate>(&statement.node)) {
    if (deallocate->resets) set_for_client({});
  } else {
    const bool defines = transaction_ && own == nullptr && !only_gives_rows(statement) && !only_writes_rows(statement);
    run_statement(context);
    if (!defines) return;
    ++definitions_;
    if (std::holds_alternative<ast::Drop>(statement.node)) transaction_->forget_dropped(backend_.catalog());
    return;
  }
  try {
    context.reply(notices);
  } catch (const ResultUnwanted&) {
    return;
  }
}

void Session::change_settings(bool is_local, const std::function<void(Settings&)>& change) {
  if (is_local && !transaction_) return;
  change(settings_);
  if (transaction_ && !is_local) change(lasting_settings_);
}

void Session::set_for_client(const ast::SetForClient& set) {
  if (set.name.text.empty()) return change_settings(false, [this](Settings& settings) { settings = first_settings_; });
  const std::string value = set.value.value_or(postgres::find_setting(first_settings_, set.name.text).value_or(""));
  change_settings(set.is_local, [&](Settings& settings) { postgres::set_for_client(settings, set.name, value); });
}

void Session::set_mode(const ast::Transaction& control, std::vector<std::string>& notices) {
  if (control.wants_snapshot)
    notices.emplace_back("Weir has only READ COMMITTED, so each statement sees what was committed before it began");
  if (!control.is_read_only) return;
  const bool is_default = control.act == ast::Transaction::Act::set_default_mode;
  change_settings(!is_default, [&, value = *control.is_read_only ? "on" : "off"](Settings& settings) {
    settings.client[is_default ? "default_transaction_read_only" : read_only_key] = value;
  });
}

size_t Session::savepoint_named(const ast::Name& name) const {
  if (!transaction_) throw no_transaction(name.span);
  for (size_t i = savepoints_.size() - 1; i > 0; --i) {
    if (same_name(savepoints_[i].name, name.text)) return i;
  }
  throw UserError(ErrorCode::unknown_name, "no savepoint " + shown(name.text), name.span).with_sql_state("3B001");
}

void Session::roll_back_to(size_t savepoint, std::vector<std::string>& notices) {
  savepoints_.resize(savepoint + 1);
  const Savepoint& saved = savepoints_.back();
  transaction_->roll_back_to(saved.mark);
  settings_ = saved.settings;
  lasting_settings_ = saved.lasting_settings;
  has_failed_ = false;
  if (std::exchange(definitions_, saved.definitions) > saved.definitions)
    notices.emplace_back(
        "only rows were rolled back; a CREATE, ALTER, DROP or ADVANCE takes effect at once, and stays");
}

void Session::end_transaction(const StatementContext& context, bool commits, std::vector<std::string>& notices) {
  if (!commits || has_failed_) roll_back_to(0, notices);
  const std::unique_ptr<Transaction> ended = std::move(transaction_);
  settings_ = savepoints_[0].lasting_settings;
  savepoints_.clear();
  ended->commit(context, notices);
  settings_ = lasting_settings_;
}

void Session::control_transaction(const StatementContext& context, const ast::Transaction& control,
                                  std::vector<std::string>& notices) {
  using Act = ast::Transaction::Act;
  constexpr size_t most_savepoints = 10'000;
  const auto save = [&] {
    savepoints_.push_back({control.savepoint.text, transaction_->mark(), settings_, lasting_settings_, definitions_});
  };
  switch (control.act) {
    case Act::begin:
      if (transaction_) return void(notices.emplace_back("a transaction has begun already"));
      if (init_ != nullptr) throw unsupported("a transaction in an --init script", context.statement.span);
      transaction_ = std::make_unique<Transaction>(backend_);
      lasting_settings_ = settings_;
      save();
      if (postgres::find_setting(settings_, "default_transaction_read_only") == "on")
        settings_.client[read_only_key] = "on";
      return set_mode(control, notices);
    case Act::save:
      if (!transaction_) throw no_transaction(control.savepoint.span);
      if (savepoints_.size() > most_savepoints)
        throw UserError(ErrorCode::limit, fmt::format("a transaction can have {} savepoints", most_savepoints));
      return save();
    case Act::release:
      return savepoints_.resize(savepoint_named(control.savepoint));
    case Act::roll_back_to:
      return roll_back_to(savepoint_named(control.savepoint), notices);
    case Act::set_mode:
    case Act::set_default_mode:
      return set_mode(control, notices);
    default:
      if (transaction_) return end_transaction(context, control.act != Act::roll_back, notices);
      if (control.act != Act::end) notices.emplace_back("no transaction has begun");
  }
}

Settings Session::run_script(Backend& backend, Script script, ResultReceiver& receiver) try {
  Session session(backend, script.settings);
  const std::vector<ast::Statement> statements = session.parse(script);
  InitScript init(statements);
  if (script.is_init) session.init_ = &init;
  const ast::Statement* open = nullptr;
  for (const ast::Statement& statement : statements) {
    if (std::holds_alternative<ast::CopyOut>(statement.node)) throw needs_postgres_protocol("COPY … TO STDOUT");
    if (sets_a_timeout(statement)) throw needs_postgres_protocol("SET statement_timeout");
    if (!receiver.wants_rows() && only_gives_rows(statement)) continue;
    session.is_last_statement_ = script.is_last && &statement == &statements.back();
    if (!session.transaction_) open = &statement;
    session.run(script, statement, receiver);
  }
  if (open != nullptr && session.transaction_)
    throw UserError(ErrorCode::invalid, "the script ends before this transaction does, so its rows were not stored",
                    open->span, "send BEGIN and COMMIT in one script");
  if (script.is_init) InitScript::finish(backend);
  return session.settings_;
} catch (UserError& error) {
  error.locate(script.sql);
  throw;
}

}  // namespace weir
