#pragma once

#include "executor/session/statement.h"

namespace weir {

/// The writes between `BEGIN` and `COMMIT`. Nothing is locked meanwhile, so a commit first reads again what the
/// transaction's updates have read, and fails if that has changed.
class Transaction {
 public:
  explicit Transaction(Backend& backend);

  struct Mark {
    size_t writes = 0;
    size_t readings = 0;
    size_t bytes = 0;
  };
  Mark mark() const { return {writes_.size(), readings_.size(), bytes_}; }
  void roll_back_to(Mark mark);

  /// Keeps the rows until the commit. Throws a UserError if there is no room for them.
  void hold(StreamPtr stream, StreamRulesPtr rules, ScreenedRows rows);
  void forget_dropped(const Catalog& catalog);

  /// Throws a UserError if the query of `context` would miss rows that this transaction has written but not committed.
  void check_can_read(const PhysicalPlan& plan, const StatementContext& context) const;
  /// Returns the uncommitted rows that `own` selects, as rows of their table.
  std::vector<Batch> rows_for(const StatementContext::OwnWrites& own, Instant now) const;
  /// Runs the query of an `UPDATE` or a `DELETE`, and remembers a digest of its rows. `commit` runs it again and
  /// compares.
  void note_reading(const StatementContext& context, ast::Query query);

  /// Stores all of the transaction's rows in one commit, or none of them.
  void commit(const StatementContext& context, std::vector<std::string>& notices);

 private:
  struct Write {
    /// Null once the transaction has dropped the stream.
    StreamPtr stream;
    StreamRulesPtr rules;
    ScreenedRows rows;
  };

  struct Reading {
    ast::Query query;
    /// The statement's parameters, each with the value that it had when the query first ran.
    std::vector<std::pair<std::shared_ptr<ast::Parameter>, ast::Parameter>> parameters;
    Settings settings;
    NamedFiles files;
    StatementContext::OwnWrites own_writes;
    uint64_t digest = 0;
  };

  uint64_t digest_of(const Reading& reading, const StatementContext& context);
  void take_room(size_t bytes);
  std::vector<IngestReply> store(const Cancellation& cancellation);

  Backend& backend_;
  std::vector<Write> writes_;
  std::vector<Reading> readings_;
  size_t bytes_ = 0;
  std::shared_ptr<MemoryBudget> budget_;
  Reservation room_;
};

}  // namespace weir
