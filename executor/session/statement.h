#pragma once

#include "executor/session/named_files.h"
#include "executor/session/requests.h"

namespace weir {

class Transaction;

/// One statement being run, on its script's thread.
struct StatementContext {
  Backend& backend;
  /// The script's settings are the ones in force for this statement.
  const Script& script;
  const ast::Statement& statement;
  ResultReceiver& receiver;
  RunningQuery& running;
  /// Whether no statement will ever follow.
  bool is_last = false;
  /// Empty for a `CREATE`, which declares lasting streams for its files.
  NamedFiles files{};
  /// Set between `BEGIN` and `COMMIT`.
  Transaction* transaction = nullptr;
  /// An `UPDATE` or a `DELETE` in a transaction reads `table` with the transaction's first `count` writes applied.
  struct OwnWrites {
    std::string table;
    size_t count = 0;
  };
  std::optional<OwnWrites> own_writes{};

  const Cancellation& cancellation() const { return running.cancellation; }
  /// Returns the catalog that this statement is bound against, and its `Registry::catalog_version`.
  std::pair<Catalog, uint64_t> catalog() const;
  /// Returns the stream that has this name in `catalog()`. Call it on the apply thread.
  StreamPtr stream(const std::string& name) const;

  /// The statement as the log keeps it.
  Definition definition() const;

  /// Gives the receiver a notice for each part of the statement that does nothing.
  void tell_ignored_words() const;

  /// Sends a whole result of a few rows to the receiver. No column may be a `ROW`.
  void reply(const Schema& columns, std::span<const std::vector<Value>> rows,
             std::span<const std::string> notices = {}) const {
    receiver.begin({columns, script.settings.zone});
    if (!rows.empty()) receiver.rows(batches_of(columns, rows), backend.query_pool);
    tell_ignored_words();
    for (const std::string& notice : files.notices) receiver.notice(notice);
    for (const std::string& notice : notices) receiver.notice(notice);
    receiver.end();
  }

  void reply(std::span<const std::string> notices = {}) const { reply({}, {}, notices); }
};

/// A plan, and what each of its operators has done.
struct Analysis {
  PhysicalPlan plan;
  std::vector<OperatorWork> work{};
  std::vector<std::string> notices{};
  ValueErrors errors{};
};

/// Runs a query as part of another statement, such as `INSERT` or `EXPLAIN ANALYZE`. Its final rows go to `take_rows`,
/// if that is given. Throws a UserError if `expected` is given and the query's columns differ from it.
Analysis analyze_select(const StatementContext& context, const ast::Query& query,
                        const std::function<void(std::span<const Batch>)>& take_rows = {},
                        const Schema* expected = nullptr);

// Each runs one kind of statement, and throws a UserError if it fails.

void run_select(const StatementContext& context, const ast::Select& select);
/// Answers a query that is a `KeyRead`. Returns false, having given nothing, if it must be planned.
bool try_key_read(const StatementContext& context, const ast::Query& query);

void run_create(const StatementContext& context);
void run_alter(const StatementContext& context);
void run_alter_sink(const StatementContext& context, const ast::AlterSink& alter);
void run_drop(const StatementContext& context, const ast::Drop& drop);

/// `offsets` are stored in the same commit as the rows.
void run_insert(const StatementContext& context, const ast::Insert& insert, SourceOffsets offsets = {});
void run_insert_query(const StatementContext& context, const ast::InsertQuery& insert, SourceOffsets offsets = {});
void run_update(const StatementContext& outer, const ast::Update& update, SourceOffsets offsets = {});
void run_create_table_as(const StatementContext& context, const ast::CreateTableAs& create, SourceOffsets offsets = {});
void run_summarize(const StatementContext& context, const ast::Summarize& summarize);
void run_copy_to(const StatementContext& context, const ast::CopyTo& copy);
void run_copy_from(const StatementContext& context, const ast::CopyFrom& copy, SourceOffsets offsets = {});
void run_copy_in(const StatementContext& context, const ast::CopyIn& copy);
void run_advance_watermark(const StatementContext& context, const ast::AdvanceWatermark& advance);

void run_explain(const StatementContext& context, const ast::Explain& statement);
void run_show(const StatementContext& context, const ast::Show& show);
void run_show_functions(const StatementContext& context);
void run_show_create(const StatementContext& context, const ast::ShowCreate& show);
void run_describe(const StatementContext& context, const ast::Describe& describe);
void run_show_settings(const StatementContext& context);

/// Creates a stream, and calls `fill` before any other definition can follow. If that throws, it drops the stream
/// again.
void create_filled(const StatementContext& context, const Definition& definition, const std::function<void()>& fill);

/// Starts to record the versions of the tables that a subscription looks up. A `CREATE` does the same for the tables
/// that its view looks up.
void copy_tables(Backend& backend, std::span<const ast::TableSource> tables, const Cancellation& cancellation);

/// Runs any statement but those that change a session.
void run_statement(const StatementContext& context);

/// Gives a statement's parameters their values. Throws a UserError if there are too few.
void fill_parameters(const ast::Statement& statement, std::span<const ast::Parameter> values);

}  // namespace weir
