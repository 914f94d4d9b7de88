#include "server/routes.h"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "parser/parser.h"
#include "parser/value/text.h"
#include "server/access.h"
#include "server/json_results.h"
#include "server/wire.h"

namespace weir {
namespace {

using Routed = std::variant<Route, HttpReply>;

TextOptions text_options(std::string_view content_type) {
  const std::string type = lower_case(trimmed(content_type.substr(0, content_type.find(';'))));
  if (type.find("json") != std::string::npos) return {TextOptions::Format::json};
  if (type.ends_with("csv")) return {TextOptions::Format::csv};
  if (type == "text/tab-separated-values") return {TextOptions::Format::csv, '\t'};
  return {};
}

Routed only(std::string_view method, const RequestHead& head, Route route) {
  if (head.method == method || (head.method == "HEAD" && route.kind == Route::Kind::health)) return route;
  HttpReply reply =
      error_reply({ErrorCode::invalid, fmt::format("this path takes {}, not {}", method, shown(head.method))}, 405);
  reply.headers.emplace_back("Allow", method);
  return reply;
}

Route ingest_route(const RequestHead& head, const boost::urls::url_view& url) {
  Route route{Route::Kind::ingest, max_body_bytes, {url.segments().back(), {}, text_options(head.content_type)}};
  route.ingest.idempotency_key = head.idempotency_key;
  for (const auto& parameter : url.params()) {
    if (parameter.key != "partition") {
      throw UserError(ErrorCode::invalid, "no parameter " + shown(parameter.key), {},
                      suggestion(parameter.key, std::array<std::string, 1>{"partition"}));
    }
    route.ingest.partition = parameter.value;
  }
  return route;
}

Routed find_route(const RequestHead& head) {
  check_access(head);
  const auto url = boost::urls::parse_origin_form(head.target);
  if (!url)
    throw UserError(ErrorCode::invalid,
                    fmt::format("the path {} is not valid; percent-encode its special characters", shown(head.target)));
  if (!head.content_encoding.empty() && !same_name(head.content_encoding, "identity")) {
    return error_reply(unsupported("the Content-Encoding " + shown(head.content_encoding)), 415);
  }
  const std::string path(url->encoded_path());
  if (path == "/healthz") return only("GET", head, {Route::Kind::health});
  if (path == "/v1/sql") return only("POST", head, {Route::Kind::sql, max_sql_bytes});
  if (path.starts_with("/v1/streams/") && url->segments().size() == 3)
    return only("POST", head, ingest_route(head, *url));
  if (path == "/v1/ws" && head.wants_websocket) return only("GET", head, {Route::Kind::websocket});
  if (path == "/v1/ws") {
    HttpReply reply = error_reply({ErrorCode::invalid, "this path takes a WebSocket"}, 426);
    reply.headers.emplace_back("Upgrade", "websocket");
    return reply;
  }
  return error_reply({ErrorCode::unknown_name,
                      "no path " + shown(path),
                      {},
                      "the paths are /v1/sql, /v1/streams/NAME, /v1/ws and /healthz"},
                     404);
}

}  // namespace

Routed route_request(const RequestHead& head) {
  try {
    return find_route(head);
  } catch (const UserError& error) {
    return error_reply(error);
  }
}

HttpReply body_too_large(const Route& route) {
  if (route.body_limit == 0) return error_reply({ErrorCode::invalid, "this request takes no body"});
  return error_reply({ErrorCode::limit, fmt::format("the {} is over the limit of {} MiB",
                                                    route.kind == Route::Kind::sql ? "SQL text" : "request body",
                                                    route.body_limit >> 20U)});
}

void serve_request(Engine& engine, Route route, std::string body, std::function<void(HttpReply)> reply) {
  if (route.kind == Route::Kind::sql) {
    const auto results = std::make_shared<JsonResults>();
    engine.execute({std::move(body)}, results, [results, reply = std::move(reply)](const Outcome<Settings>& outcome) {
      const auto* error = std::get_if<UserError>(&outcome);
      reply(error != nullptr ? error_reply(*error) : HttpReply{200, results->take_body()});
    });
  } else if (route.kind == Route::Kind::ingest) {
    route.ingest.body = std::move(body);
    engine.ingest(std::move(route.ingest), [reply = std::move(reply)](const Outcome<IngestReply>& outcome) {
      const auto* error = std::get_if<UserError>(&outcome);
      if (error == nullptr) return reply({200, ingest_reply_json(std::get<IngestReply>(outcome))});
      reply(error_reply(*error, error->code() == ErrorCode::unknown_name ? std::optional{404U} : std::nullopt));
    });
  } else {
    reply({200, R"({"status":"ok"})"});
  }
}

}  // namespace weir
