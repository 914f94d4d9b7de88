#pragma once

#include "executor/connector/postgres/remote_table.h"

namespace weir::postgres {

/// A place in PostgreSQL's log, in bytes from its start.
using Lsn = uint64_t;

/// As in `0/16B3748`.
std::string lsn_text(Lsn place);
Lsn lsn_in(const std::string& text);

/// A replication slot, and the publication of the same name that says which table it is for. The connection must
/// outlive it.
class Slot {
 public:
  Slot(Connection& connection, std::string name) : connection_(connection), name_(std::move(name)) {}

  /// Throws an `Obstacle` that gives the statement to run, unless that table can be followed with no harm to its
  /// writers.
  void check_setup(const RemoteTable& table, const StreamDefinition& stream);

  struct State {
    Lsn confirmed = 0;
    /// Where the log ends now.
    Lsn end = 0;
    /// False if PostgreSQL has removed the log that it needs, or it is not of this database or for `pgoutput`.
    bool is_usable = false;
  };
  /// Nothing if there is no such slot.
  std::optional<State> state();

  /// It changes when changes have been missed, or the columns have been given values with none: when the table, one of
  /// those columns, its partitions or its publication is made anew.
  std::string fingerprint(const RemoteTable& table, const StreamDefinition& stream);

  void publish(const RemoteTable& table);
  /// It ends a connection of the same user that is still reading it.
  void drop();
  /// It leaves one that is somebody else's.
  void drop_publication();

 private:
  void check_rights(const RemoteTable& table);
  bool is_published(const RemoteTable& table);
  std::string publishing_sql(const RemoteTable& table) const;

  Connection& connection_;
  std::string name_;
};

}  // namespace weir::postgres
