#pragma once

#include <string_view>

#include "server/http_message.h"

namespace weir {

/// `localhost`, or an address of 127.0.0.0/8 or `::1`, with no port and no brackets.
bool is_loopback(std::string_view host);

/// Whether `url` is a scheme, a loopback host, perhaps a port, and nothing else.
bool is_loopback_origin(const std::string& url);

/// Throws a UserError unless `Host`, and `Origin` if there is one, name this machine. Listening on loopback is not
/// enough: a web page can send requests there, and with a name that it points there it can read the replies.
void check_access(const RequestHead& head);

}  // namespace weir
