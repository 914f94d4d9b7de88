#pragma once

#include <variant>

#include "executor/platform/outcome.h"
#include "executor/session/requests.h"

namespace weir {

/// What a WebSocket's client has said.
struct ClientMessage {
  struct Auth {
    std::string token;
  };
  struct Ping {};
  struct Subscribe {
    SubscribeRequest request;
    JsonStyle style{};
  };
  struct Unsubscribe {};

  /// The message's id, spelt as JSON. It is `null` if there is none.
  std::string id = "null";
  /// A UserError says what is wrong with the message.
  std::variant<Auth, Ping, Subscribe, Unsubscribe, IngestRequest, UserError> body{};
};

ClientMessage read_client_message(std::string_view text);

}  // namespace weir
