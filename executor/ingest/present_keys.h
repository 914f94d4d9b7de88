#pragma once

#include <array>

#include "executor/column/batch.h"
#include "executor/column/row_encoding.h"
#include "executor/state/state_space.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// The keys that a table has, for a change feed that can truncate it. A truncation becomes a delete for each of them,
/// so nothing after the log needs to know of truncation.
class PresentKeys {
 public:
  /// `table` gives only its key, which no alteration changes.
  PresentKeys(const StreamDefinition& table, const StateHome& home);

  /// Follows the rows `begin` to `end` of a dense batch, none of which truncates.
  void follow(const Batch& batch, Row begin, Row end);

  /// Forgets all keys, and returns a row that deletes each, with the columns that `like` has.
  std::vector<Batch> take_all(const Batch& like, size_t batch_rows);

  StateSpace& state() { return state_; }

 private:
  std::vector<size_t> key_;
  std::vector<Storage> storages_;
  StateSpace state_;
  StateTable* keys_;
};

}  // namespace weir
