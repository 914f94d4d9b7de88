#pragma once

#include "executor/session/statement.h"

namespace weir {

/// Returns the stream with this name. Throws a UserError if it has a connector, and so cannot be sent rows. Any thread
/// may call it.
StreamPtr writable_stream(const Backend& backend, const ast::Name& name);

/// Like `writable_stream`, for `INSERT … VALUES`. For an outside table, the error says how to write the rows there.
StreamPtr stream_for_values(const Backend& backend, const ast::Name& name);

class RowBuilder;

/// Call this after `RowBuilder::set` for a value from SQL, which is stored as `bytes`. Text cannot tell JSON's null
/// from NULL, so this puts back the nulls that `set` has read as NULL.
void keep_json_nulls(RowBuilder& builder, size_t leaf, const SqlType& type, std::string_view bytes);

using Screening = std::function<ScreenedRows(const StreamRules&)>;

struct Admission {
  /// If this is cancelled while the request still waits for room, the request is refused.
  std::optional<Cancellation> cancellation{};
  /// Whether the request comes from the statement that holds the stream's `TurnToWrite`, so that it is not deferred.
  bool holds_stream = false;
};

/// Screens the rows on the caller's thread, and queues them for a commit. If the stream is altered meanwhile, they are
/// screened again on the commit thread.
void screen_and_commit(Backend& backend, const StreamPtr& stream, Screening screen, Committer::Request request,
                       Done<IngestReply> done, const Admission& admission = {});

/// Stores a statement's rows with `offsets`, and returns when they are in the log. In a transaction, it only hands them
/// to the transaction.
IngestReply write_rows(const StatementContext& context, const StreamPtr& stream, const Screening& screen,
                       SourceOffsets offsets = {}, bool holds_stream = false);

size_t count_bytes(const ScreenedRows& rows);

/// Stores offsets with no rows, and returns when they are in the log. Never on the apply thread.
void commit_offsets(Backend& backend, const StreamPtr& stream, SourceOffsets offsets);

/// Decodes and screens a request on the caller's thread, then queues it for the next commit.
void ingest_request(Backend& backend, IngestRequest request, const Done<IngestReply>& done);

/// Like `writable_stream`, but a tenant can find only the streams that its token names.
StreamPtr sendable_stream(const Backend& backend, const std::string& name, const Tenant* tenant);

}  // namespace weir
