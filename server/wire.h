#pragma once

#include "executor/session/requests.h"
#include "planner/catalog/file_streams.h"
#include "server/http/http_message.h"

namespace weir {

/// `{"code":…,"message":…,"line":…,"column":…}`
std::string error_json(const UserError& error);

/// `id` is JSON.
std::string error_message(const std::string& id, const UserError& error);

/// With the status that fits the error's code, unless one is given.
HttpReply error_reply(const UserError& error, std::optional<unsigned> status = {});

/// For a request of `bytes`. Unless that alone is over the limit, it may be tried again.
UserError too_much_in_flight(size_t bytes, size_t limit);

/// `{"columns":…}`, with `options`, `notices` and `offers` if there are any.
std::string input_json(const InferredInput& input);

/// `"key":…,"time":…,"order":…`, with no braces round them.
std::string layout_members(const ResultLayout& layout);

/// Whether the server was short of something. `sys.refusals` lists these, and every refusal of rows.
bool is_refusal_of_load(const UserError& error);

std::string json_string(std::string_view text);
std::string json_strings(std::span<const std::string> texts);

/// `"accepted":…` and the rest, with no braces round them.
std::string receipt_members(const IngestReply& reply, bool omits_empty_errors = false);

/// Reads the value of `numbers`. Throws a UserError if it is wrong.
bool asks_for_quotes(std::string_view text);

/// Ends a list whose items each end in a comma.
void close_list(std::string& out);

}  // namespace weir
