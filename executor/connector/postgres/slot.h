#pragma once

#include "executor/connector/postgres/remote_table.h"

namespace weir::postgres {

/// A place in PostgreSQL's log, in bytes from its start.
using Lsn = uint64_t;

/// These convert to and from text such as `0/16B3748`.
std::string lsn_text(Lsn place);
Lsn lsn_in(const std::string& text);

/// Compares two results of `Slot::fingerprint`. If it returns true, values may have changed without a logged change.
bool needs_new_snapshot(const std::string& earlier, const std::string& now);

/// Throws an `Obstacle` if other tables inherit from this one, since their changes are not sent as its own.
void check_has_no_heirs(Connection& connection, const RemoteTable& table);

/// A replication slot, and the publication of the same name that says which table it is for. The connection must
/// outlive it.
class Slot {
 public:
  Slot(Connection& connection, std::string name) : connection_(connection), name_(std::move(name)) {}

  /// Checks that the table can be followed without breaking its writers. If not, it throws an `Obstacle` with all the
  /// statements to run in PostgreSQL.
  void check_setup(const RemoteTable& table, const StreamDefinition& stream);

  struct State {
    Lsn confirmed = 0;
    /// Where the log ends now.
    Lsn end = 0;
    /// False if PostgreSQL has removed log that the slot needs, or if the slot is for another database or a plugin
    /// other than `pgoutput`.
    bool is_usable = false;
  };
  /// Returns nothing if there is no such slot.
  std::optional<State> state();

  /// Describes the table, its followed columns, its partitions and its publication, for `needs_new_snapshot`.
  std::string fingerprint(const RemoteTable& table, const StreamDefinition& stream);

  void publish(const RemoteTable& table);
  /// Drops the slot, after ending any connection that is still reading it.
  void drop();
  /// Drops the publication, unless another user owns it or it has several tables.
  void drop_publication();

 private:
  /// What PostgreSQL lacks, and the statements that provide it.
  struct Needs {
    std::vector<std::string> causes;
    std::vector<std::string> statements;

    void add(std::string cause, std::string statement) {
      causes.push_back(std::move(cause));
      statements.push_back(std::move(statement));
    }
  };

  void check_identity(const RemoteTable& table, const StreamDefinition& stream, Needs& needs);
  void check_logging(const RemoteTable& table, Needs& needs);
  void check_rights(const RemoteTable& table, Needs& needs);
  bool is_published(const RemoteTable& table);
  std::string publishing_sql(const RemoteTable& table) const;

  Connection& connection_;
  std::string name_;
};

}  // namespace weir::postgres
