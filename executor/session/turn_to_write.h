#pragma once

#include "executor/session/statement.h"

namespace weir {

/// A lock for a statement that reads and then writes. While it lives, no other write changes what the statement has
/// read of its own targets.
class TurnToWrite {
 public:
  TurnToWrite(const StatementContext& context, std::span<const StreamPtr> targets,
              const std::vector<CatalogEntryPtr>& reads);
  TurnToWrite(const TurnToWrite&) = delete;
  TurnToWrite& operator=(const TurnToWrite&) = delete;
  ~TurnToWrite();

  bool holds_stream() const { return !held_.empty(); }

 private:
  Committer& committer_;
  std::shared_ptr<void> claim_;
  std::vector<StreamWriterPtr> held_;
};

}  // namespace weir
