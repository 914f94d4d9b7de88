#pragma once

#include <system_error>

#include "client/client.h"
#include "client/connection.h"

/// What the client's HTTP and WebSocket halves share.
namespace weir::client {

/// Throws an `Error` if `url` is not that of a server.
Address address_of(const std::string& url);

Error error_in(const Json& error);
Error network_error(const std::system_error& cause, const std::string& url);
Error cancellation();
Error foreign_reply(const std::string& url);

std::vector<Column> columns_in(const Json& list);
std::vector<std::string> texts_in(const Json& list);
/// Returns the value of a whole number, or 0 for any other JSON.
uint64_t count_in(const Json& number);

/// Returns the pause before the next attempt. It grows with `failures`, and is partly random so that clients do not all
/// retry at once.
std::chrono::milliseconds pause_after(size_t failures);
/// Throws an `Error` if `options.is_cancelled` returns true meanwhile.
void sleep_until(std::chrono::steady_clock::time_point time, const Options& options);

}  // namespace weir::client
