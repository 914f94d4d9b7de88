#pragma once

#include "executor/engine/engine.h"
#include "server/http_message.h"

namespace weir {

inline constexpr size_t max_body_bytes = size_t{256} << 20U;

/// A request that has been accepted as far as its head goes.
struct Route {
  enum class Kind : uint8_t { health, sql, ingest, websocket };

  Kind kind = Kind::health;
  size_t body_limit = 0;
  /// With no body yet.
  IngestRequest ingest{};
};

/// Decides before the body is read, so that a refusal costs nothing.
std::variant<Route, HttpReply> route_request(const RequestHead& head);

HttpReply body_too_large(const Route& route);

/// Never blocks. `reply` is called once, on any thread.
void serve_request(Engine& engine, Route route, std::string body, std::function<void(HttpReply)> reply);

}  // namespace weir
