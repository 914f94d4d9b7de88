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
/// 0 if it is not one.
uint64_t count_in(const Json& number);

/// Ever longer pauses between attempts, which differ between clients so that those do not all come back at once.
std::chrono::milliseconds pause_after(size_t failures);
/// Throws if it is cancelled meanwhile.
void sleep_until(std::chrono::steady_clock::time_point time, const Options& options);

}  // namespace weir::client
