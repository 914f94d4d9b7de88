#pragma once

#include "executor/session/backend.h"
#include "executor/session/requests.h"

namespace weir {

/// Any thread may call it. Throws a UserError unless it is a stream that is sent its rows.
StreamPtr writable_stream(const Backend& backend, const ast::Name& name);

/// Stores offsets with no rows, and returns when they are in the log. Never on the apply thread.
void commit_offsets(Backend& backend, const StreamPtr& stream, SourceOffsets offsets);

/// Decodes and screens a request on the caller's thread, then queues it for the next commit.
void ingest_request(Backend& backend, IngestRequest request, const Done<IngestReply>& done);

}  // namespace weir
