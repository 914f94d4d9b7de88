#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parser/user_error.h"

namespace weir {

/// A request's method, its target and the headers that Weir uses. It does not depend on the socket.
struct RequestHead {
  std::string method;
  std::string target;
  std::optional<std::string> host;
  std::optional<std::string> origin;
  std::string content_type;
  std::string content_encoding;
  std::string idempotency_key;
  std::string authorization;
  bool wants_websocket = false;
};

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers{};
  std::string_view content_type = "application/json";
  /// The error that the body describes, if any.
  std::optional<UserError> error{};
};

}  // namespace weir
