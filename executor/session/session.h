#pragma once

#include "executor/session/requests.h"

namespace weir {

struct Backend;
struct StatementContext;
class InitScript;
class Transaction;

/// One client's settings and transaction. Its calls run on the caller's thread, and throw UserErrors.
///
/// One thread may use it at a time. The exception is a query that has begun to give rows: it may block in its receiver
/// while another thread runs other statements.
class Session {
 public:
  enum class Status : uint8_t { idle, in_transaction, failed };

  Session(Backend& backend, const Settings& settings);
  ~Session();

  const Settings& settings() const { return settings_; }
  Status status() const;

  /// Parses the script, and checks that its rights allow all of its statements.
  std::vector<ast::Statement> parse(const Script& script) const;
  /// Runs one statement from `parse`. It first copies the session's settings into `script`.
  void run(Script& script, const ast::Statement& statement, ResultReceiver& receiver);
  /// Returns the columns that the statement would give. It sets the types of the statement's parameters, and changes
  /// nothing else.
  Schema describe(Script& script, const ast::Statement& statement);
  /// Marks the open transaction as failed, if there is one. It can then only be rolled back.
  void fail();

  /// Runs a whole script in a new session, and returns the final settings. Errors point to their place in the script.
  static Settings run_script(Backend& backend, Script script, ResultReceiver& receiver);

 private:
  /// What a rollback puts back.
  struct Savepoint;

  template <class Work>
  void in_context(Script& script, const ast::Statement& statement, ResultReceiver& receiver, bool may_guess_types,
                  Work work);
  void check_can_run(const ast::Statement& statement) const;
  void dispatch(const StatementContext& context);
  void change_settings(bool is_local, const std::function<void(Settings&)>& change);
  void set_for_client(const ast::SetForClient& set);
  void control_transaction(const StatementContext& context, const ast::Transaction& control,
                           std::vector<std::string>& notices);
  void set_mode(const ast::Transaction& control, std::vector<std::string>& notices);
  void end_transaction(const StatementContext& context, bool commits, std::vector<std::string>& notices);
  void roll_back_to(size_t savepoint, std::vector<std::string>& notices);
  size_t savepoint_named(const ast::Name& name) const;

  Backend& backend_;
  const Settings first_settings_;
  Settings settings_;

  /// Null outside a transaction.
  std::unique_ptr<Transaction> transaction_;
  /// The first savepoint is the state at `BEGIN`.
  std::vector<Savepoint> savepoints_;
  /// The settings without those of `SET LOCAL`.
  Settings lasting_settings_;
  size_t definitions_ = 0;
  bool has_failed_ = false;

  /// Only `run_script` sets these.
  InitScript* init_ = nullptr;
  bool is_last_statement_ = false;
};

}  // namespace weir
