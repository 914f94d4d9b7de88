#pragma once

#include "executor/session/backend.h"
#include "executor/session/requests.h"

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

/// Stores offsets with no rows, and returns when they are in the log. Never on the apply thread.
void commit_offsets(Backend& backend, const StreamPtr& stream, SourceOffsets offsets);

/// Decodes and screens a request on the caller's thread, then queues it for the next commit.
void ingest_request(Backend& backend, IngestRequest request, const Done<IngestReply>& done);

}  // namespace weir
