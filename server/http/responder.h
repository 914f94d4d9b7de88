#pragma once

#include <stop_token>

#include "server/http/http_message.h"

namespace weir {

/// Takes the reply to one request, from any thread: whole, or else as parts and an end.
class Responder {
 public:
  virtual ~Responder() = default;

  virtual void reply(HttpReply reply) = 0;

  /// Of a JSON reply with the status 200. It waits until the client has taken the part before, or has left.
  /// If `cancelled` is asked for first, it returns false and leaves the part as it is.
  virtual bool send_part(std::string& part, const std::stop_token& cancelled) = 0;
  /// It does not wait. Unless the reply `is_whole`, the connection is broken off after `last`, so that no client can
  /// take it to be.
  virtual void end_parts(std::string last, bool is_whole) = 0;

  /// Asked for when the client has left, or the server is stopping.
  virtual std::stop_token abandoned() const = 0;
};

}  // namespace weir
