#include "server/http/routes.h"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "parser/value/text.h"
#include "server/http/input_routes.h"
#include "server/http/metrics.h"
#include "server/http/sql_reply.h"
#include "server/http/web_files.h"
#include "server/json_parameters.h"
#include "server/wire.h"

namespace weir {
namespace {

using Routed = std::variant<Route, HttpReply>;

Route sql_route(const boost::urls::url_view& url, const Caller& caller, Engine& engine) {
  Settings settings;
  JsonStyle style;
  std::vector<std::string> known = Settings::keys();
  known.emplace_back("numbers");
  for (const auto& parameter : parameters_of(url)) {
    if (parameter.key == "numbers") {
      style.quotes_numbers = asks_for_quotes(parameter.value);
    } else if (std::ranges::count(known, parameter.key) > 0) {
      settings.set({{parameter.key, {}}, {parameter.value, {}}});
    } else {
      throw no_parameter(parameter.key, known);
    }
  }
  const auto serve = [&engine, settings, style, caller](std::string body, const std::shared_ptr<Responder>& responder) {
    Outcome<Script> read = outcome_of([&body] { return script_in(std::move(body)); });
    if (const auto* error = std::get_if<UserError>(&read)) return responder->reply(error_reply(*error));
    auto& script = std::get<Script>(read);
    script.settings = settings;
    script.cancelled = responder->abandoned();
    script.is_read_only = caller.role != Role::owner;
    script.tenant = caller.tenant;
    const auto reply = std::make_shared<SqlReply>(responder, style);
    engine.execute(std::move(script), reply,
                   [reply](const Outcome<Settings>& outcome) { reply->finish(std::get_if<UserError>(&outcome)); });
  };
  return {"sql", serve, engine.limits().sql_bytes};
}

/// Its places count characters from 0.
std::string statements_json(std::string_view sql, std::span<const CheckedStatement> statements) {
  std::string out = R"({"statements":[)";
  size_t bytes = 0;
  size_t characters = 0;
  const auto place_of = [&](size_t offset) {
    const size_t start = std::exchange(bytes, offset);
    return characters += count_code_points(sql.substr(start, offset - start));
  };
  for (const auto& [span, kind, stream] : statements) {
    const size_t start = place_of(span.begin);
    out += fmt::format(R"({{"start":{},"end":{},"kind":"{}","stream":{}}},)", start, place_of(span.end), kind,
                       stream.empty() ? "null" : json_string(stream));
  }
  close_list(out);
  return out + '}';
}

Route check_route(Role role, Engine& engine) {
  const auto serve = [&engine, role](const std::string& sql, const std::shared_ptr<Responder>& responder) {
    engine.check({.sql = sql, .is_read_only = role != Role::owner},
                 [sql, responder](const Outcome<std::vector<CheckedStatement>>& outcome) {
                   const auto* error = std::get_if<UserError>(&outcome);
                   responder->reply(error != nullptr ? error_reply(*error)
                                                     : HttpReply{200, statements_json(sql, std::get<0>(outcome))});
                 });
  };
  return {"check", serve, engine.limits().sql_bytes};
}

Routed only(std::string_view method, const RequestHead& head, Route route) {
  if (head.method == method || (head.method == "HEAD" && method == "GET")) return route;
  HttpReply reply =
      error_reply({ErrorCode::invalid, fmt::format("this path takes {}, not {}", method, shown(head.method))}, 405);
  reply.headers.emplace_back("Allow", method);
  return reply;
}

/// A browser asks this before a page of another origin sends most requests.
Route preflight_route() {
  return fixed_route(
      "other", {200,
                "{}",
                {{"Access-Control-Allow-Methods", "GET, POST"},
                 {"Access-Control-Allow-Headers", "Authorization, Content-Encoding, Content-Type, Idempotency-Key"},
                 {"Access-Control-Max-Age", "600"}}});
}

/// It needs no token, so the name of a view is only for those who may read.
HttpReply health_reply(Role role, const Engine& engine) {
  const std::optional<UserError> trouble = engine.trouble();
  if (!trouble) return {200, R"({"status":"ok"})"};
  return error_reply(role == Role::owner || role == Role::reader ? *trouble
                                                                 : UserError(ErrorCode::busy, "commits are stuck"));
}

bool is_readable(const RequestHead& head, bool takes_gzip) {
  const std::string encoding = lower_case(head.content_encoding);
  return encoding.empty() || encoding == "identity" || (takes_gzip && (encoding == "gzip" || encoding == "x-gzip"));
}

/// Nothing for a path that is not among those that need a token.
std::optional<Routed> guarded_route(const RequestHead& head, const boost::urls::url_view& url, const Caller& caller,
                                    const Services& services) {
  const std::string path(url.encoded_path());
  Engine& engine = services.engine;
  if (path == "/metrics") {
    require(caller, Role::reader);
    return only("GET", head, {"metrics", [&services](const std::string&, const auto& responder) {
                                serve_metrics(services, responder);
                              }});
  }
  if (path == "/v1/sql") {
    require_or_scope(caller, Role::reader);
    return only("POST", head, sql_route(url, caller, engine));
  }
  if (path == "/v1/check") {
    require(caller, Role::reader);
    return only("POST", head, check_route(caller.role, engine));
  }
  if (path == "/v1/describe") {
    require(caller, Role::owner);
    return only("POST", head, describe_route(head, url, engine));
  }
  if (!path.starts_with("/v1/streams/") || url.segments().size() != 3) return std::nullopt;
  require_or_scope(caller, head.method == "GET" ? Role::none : Role::sender);
  return head.method == "GET" ? columns_route(url.segments().back(), caller, engine)
                              : only("POST", head, ingest_route(head, url, caller, engine));
}

Routed find_route(const RequestHead& head, const Services& services) {
  const Caller caller = identify(services.access.admit(head), services.access, services.engine);
  const auto url = boost::urls::parse_origin_form(head.target);
  if (!url)
    throw UserError(ErrorCode::invalid,
                    fmt::format("the path {} is not valid; percent-encode its special characters", shown(head.target)));
  const std::string path(url->encoded_path());
  if (!is_readable(head, path != "/v1/sql"))
    return error_reply(unsupported("the Content-Encoding " + shown(head.content_encoding)), 415);
  if (head.method == "OPTIONS" && head.origin) return preflight_route();
  if (path == "/healthz") return only("GET", head, fixed_route("healthz", health_reply(caller.role, services.engine)));
  if (std::optional<Routed> routed = guarded_route(head, *url, caller, services)) {
    if (auto* route = std::get_if<Route>(&*routed); route != nullptr && caller.tenant) {
      route->caller = caller;
      route->turn = caller.tenant->begin_request();
      route->body_limit = std::min(route->body_limit, caller.tenant->limits.body_bytes());
    }
    return std::move(*routed);
  }
  if (path == "/v1/ws" && head.wants_websocket) return Route{.caller = caller};
  if (path == "/v1/ws") {
    HttpReply reply = error_reply({ErrorCode::invalid, "this path takes a WebSocket"}, 426);
    reply.headers.emplace_back("Upgrade", "websocket");
    return reply;
  }
  if (std::optional<HttpReply> file = web_file_reply(path))
    return only("GET", head, fixed_route("web", std::move(*file)));
  return error_reply(
      {ErrorCode::unknown_name,
       "no path " + shown(path),
       {},
       "the paths are /v1/sql, /v1/check, /v1/streams/NAME, /v1/describe, /v1/ws, /healthz, /metrics and /"},
      404);
}

}  // namespace

Routed route_request(const RequestHead& head, const Services& services) {
  try {
    return find_route(head, services);
  } catch (const UserError& error) {
    return error_reply(error);
  }
}

HttpReply body_too_large(const Route& route) {
  if (route.body_limit == 0) return error_reply({ErrorCode::invalid, "this request takes no body"});
  if (const auto& tenant = route.caller.tenant; tenant && route.body_limit == tenant->limits.body_bytes())
    return error_reply(body_too_large_for(*tenant));
  return error_reply({ErrorCode::limit, route.name == "sql" || route.name == "check"
                                            ? over_limit("the SQL text", route.body_limit, "--max-sql-size")
                                            : over_limit("the request body", route.body_limit, "--max-body-size")});
}

Route fixed_route(std::string_view name, HttpReply reply) {
  return {name, [reply = std::move(reply)](const std::string&, const auto& responder) { responder->reply(reply); }};
}

std::vector<boost::urls::param> parameters_of(const boost::urls::url_view& url) {
  std::vector<boost::urls::param> parameters(url.params().begin(), url.params().end());
  std::erase_if(parameters, [](const auto& parameter) { return parameter.key.empty() && !parameter.has_value; });
  return parameters;
}

UserError no_parameter(const std::string& name, std::span<const std::string> known) {
  return {ErrorCode::invalid, "no parameter " + shown(name), {}, suggestion(name, known)};
}

}  // namespace weir
