#pragma once

#include <stop_token>

#include "server/http/http_message.h"

namespace weir {

/// Sends the reply to one request. Any thread may call it. Either call `reply` once, or call `send_part` and then
/// `end_parts`.
class Responder {
 public:
  virtual ~Responder() = default;

  virtual void reply(HttpReply reply) = 0;

  /// Sends one part of a JSON reply with the status 200. It first waits until the previous part has been written. If a
  /// stop is requested on `cancelled` meanwhile, it returns false and leaves `part` unchanged.
  virtual bool send_part(std::string& part, const std::stop_token& cancelled) = 0;
  /// Sends the last part, without waiting. Unless `is_whole`, the connection is then broken off, so that no client can
  /// mistake the reply for a complete one.
  virtual void end_parts(std::string last, bool is_whole) = 0;

  /// A stop is requested on this token when the client has left, or when the server is stopping.
  virtual std::stop_token abandoned() const = 0;
};

}  // namespace weir
