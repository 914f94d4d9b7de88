#pragma once

#include "executor/session/statement.h"

namespace weir {

/// Any thread may call it. Throws a UserError unless it is a stream that is sent its rows.
StreamPtr writable_stream(const Backend& backend, const ast::Name& name);

using Screening = std::function<ScreenedRows(const StreamRules&)>;

struct Admission {
  /// Once it has come, a request that is still waiting for room is left out.
  std::optional<Cancellation> cancellation{};
  /// Whether the request is that of the statement for which all others are deferred.
  bool holds_stream = false;
};

/// Screens the rows on the caller's thread, and again on the commit thread should the stream be altered meanwhile.
void screen_and_commit(Backend& backend, const StreamPtr& stream, Screening screen, Committer::Request request,
                       Done<IngestReply> done, const Admission& admission = {});

/// Stores a statement's rows with `offsets`, and returns when they are in the log. In a transaction, it only holds
/// them.
IngestReply write_rows(const StatementContext& context, const StreamPtr& stream, const Screening& screen,
                       SourceOffsets offsets = {}, bool holds_stream = false);

size_t count_bytes(const ScreenedRows& rows);

/// The rows of a `COPY`, gathered for one commit.
class GatheredRows {
 public:
  GatheredRows(const StatementContext& context, StreamPtr stream);

  /// Those of the stream when it began, by which all rows must be screened.
  const StreamRules& rules() const { return *rules_; }
  /// Returns false if there is no room for them.
  bool add(ScreenedRows rows);
  void clear();
  /// Writes them, and is then empty.
  IngestReply write(SourceOffsets offsets = {});

 private:
  const StatementContext& context_;
  StreamPtr stream_;
  StreamRulesPtr rules_;
  Reservation room_;
  ScreenedRows rows_;
  size_t bytes_ = 0;
};

/// While it lives, no other write changes what a statement has read of its own targets.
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

/// Stores offsets with no rows, and returns when they are in the log. Never on the apply thread.
void commit_offsets(Backend& backend, const StreamPtr& stream, SourceOffsets offsets);

/// Decodes and screens a request on the caller's thread, then queues it for the next commit.
void ingest_request(Backend& backend, IngestRequest request, const Done<IngestReply>& done);

/// As `writable_stream`. To a tenant, the streams that its token does not name are not there.
StreamPtr sendable_stream(const Backend& backend, const std::string& name, const Tenant* tenant);

}  // namespace weir
