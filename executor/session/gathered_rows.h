#pragma once

#include "executor/session/statement.h"

namespace weir {

/// The rows of a `COPY`, gathered for one commit.
class GatheredRows {
 public:
  GatheredRows(const StatementContext& context, StreamPtr stream);

  /// The stream's rules when the `COPY` began. All rows must be screened by these.
  const StreamRules& rules() const { return *rules_; }
  /// Adds the rows, and returns false if the total is now too large for one commit.
  bool add(ScreenedRows rows);
  void clear();
  /// Writes the gathered rows, and clears them.
  IngestReply write(SourceOffsets offsets = {});

 private:
  const StatementContext& context_;
  StreamPtr stream_;
  StreamRulesPtr rules_;
  Reservation room_;
  ScreenedRows rows_;
  size_t bytes_ = 0;
};

}  // namespace weir
