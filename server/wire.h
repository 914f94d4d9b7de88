#pragma once

#include "executor/engine/requests.h"
#include "server/http_message.h"

namespace weir {

/// `{"code":…,"message":…,"line":…,"column":…}`
std::string error_json(const UserError& error);

/// With the status that fits the error's code, unless one is given.
HttpReply error_reply(const UserError& error, std::optional<unsigned> status = {});

std::string json_string(std::string_view text);
std::string json_strings(std::span<const std::string> texts);

std::string ingest_reply_json(const IngestReply& reply);

/// Ends a list whose items each end in a comma.
void close_list(std::string& out);

}  // namespace weir
