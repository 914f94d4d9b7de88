#pragma once

#include "executor/session/requests.h"
#include "planner/catalog/file_streams.h"
#include "server/http/http_message.h"

namespace weir {

/// Returns `{"code":…,"message":…,"line":…,"column":…}`.
std::string error_json(const UserError& error);

/// Returns the WebSocket message for an error. `id` is the request's id, already spelt as JSON.
std::string error_message(const std::string& id, const UserError& error);

/// Returns the HTTP reply for an error. Unless `status` is given, it follows from the error's code.
HttpReply error_reply(const UserError& error, std::optional<unsigned> status = {});

/// Returns the error for a request of `bytes` that does not fit in `--max-in-flight`. The client is told to try again,
/// unless the request alone is over the limit.
UserError too_much_in_flight(size_t bytes, size_t limit);

/// Returns `{"columns":…}`, with `options`, `notices` and `offers` if there are any.
std::string input_json(const InferredInput& input);

/// Returns `"key":…,"time":…,"order":…`, with no braces round them.
std::string layout_members(const ResultLayout& layout);

/// Whether `error` comes from a lack of capacity, disk or time. `sys.refusals` lists these errors, and every refusal of
/// rows.
bool is_refusal_of_load(const UserError& error);

std::string json_string(std::string_view text);
std::string json_strings(std::span<const std::string> texts);

/// Returns the members of an ingest receipt, from `"accepted":…` on, with no braces round them.
std::string receipt_members(const IngestReply& reply, bool omits_empty_errors = false);

/// Reads the option `numbers`, and returns true for `string`. Throws a UserError for an unknown value.
bool asks_for_quotes(std::string_view text);

/// Ends a list whose items each end in a comma.
void close_list(std::string& out);

}  // namespace weir
