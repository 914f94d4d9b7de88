#include "server/routes.h"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include <charconv>

#include "parser/parser.h"
#include "parser/value/text.h"
#include "server/access.h"
#include "server/metrics.h"
#include "server/sql_reply.h"
#include "server/web_files.h"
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

UserError no_parameter(const std::string& name, std::span<const std::string> known) {
  return {ErrorCode::invalid, "no parameter " + shown(name), {}, suggestion(name, known)};
}

HttpReply stream_error_reply(const UserError& error) {
  return error_reply(error, error.code() == ErrorCode::unknown_name ? std::optional{404U} : std::nullopt);
}

Route fixed_route(std::string_view name, HttpReply reply) {
  return {name, [reply = std::move(reply)](const std::string&, const auto& responder) { responder->reply(reply); }};
}

Route sql_route(const boost::urls::url_view& url, Engine& engine) {
  Settings settings;
  JsonStyle style;
  std::vector<std::string> known = Settings::keys();
  known.emplace_back("numbers");
  for (const auto& parameter : url.params()) {
    if (parameter.key == "numbers") {
      style.quotes_numbers = asks_for_quotes(parameter.value);
    } else if (std::ranges::count(known, parameter.key) > 0) {
      settings.set({{parameter.key, {}}, {parameter.value, {}}});
    } else {
      throw no_parameter(parameter.key, known);
    }
  }
  const auto serve = [&engine, settings, style](std::string sql, const std::shared_ptr<Responder>& responder) {
    const auto reply = std::make_shared<SqlReply>(responder, style);
    engine.execute({.sql = std::move(sql), .settings = settings, .cancelled = responder->abandoned()}, reply,
                   [reply](const Outcome<Settings>& outcome) { reply->finish(std::get_if<UserError>(&outcome)); });
  };
  return {"sql", serve, max_sql_bytes};
}

size_t line_number(const std::string& text) {
  int64_t line = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), line);
  if (line >= 0 && end == text.data() + text.size()) return static_cast<size_t>(line);
  throw UserError(ErrorCode::invalid, "\"first-line\" must be the number of a line, not " + shown(text));
}

Route ingest_route(const RequestHead& head, const boost::urls::url_view& url, Engine& engine) {
  IngestRequest request{url.segments().back(), {}, text_options(head.content_type)};
  request.idempotency_key = head.idempotency_key;
  for (const auto& parameter : url.params()) {
    if (parameter.key == "partition") {
      request.partition = parameter.value;
    } else if (parameter.key == "first-line") {
      request.text.first_line = line_number(parameter.value);
    } else {
      throw no_parameter(parameter.key, std::array<std::string, 2>{"partition", "first-line"});
    }
  }
  auto serve = [&engine, request = std::move(request)](std::string body,
                                                       const std::shared_ptr<Responder>& responder) mutable {
    request.body = std::move(body);
    engine.ingest(std::move(request), [responder](const Outcome<IngestReply>& outcome) {
      const auto* error = std::get_if<UserError>(&outcome);
      responder->reply(error != nullptr ? stream_error_reply(*error)
                                        : HttpReply{200, '{' + receipt_members(std::get<IngestReply>(outcome)) + '}'});
    });
  };
  return {"ingest", std::move(serve), max_body_bytes};
}

Routed columns_route(const std::string& stream, Engine& engine) try {
  return fixed_route("columns", {200, fmt::format(R"({{"columns":{}}})", columns_json(engine.input_columns(stream)))});
} catch (const UserError& error) {
  return stream_error_reply(error);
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
  return fixed_route("other", {200,
                               "{}",
                               {{"Access-Control-Allow-Methods", "GET, POST"},
                                {"Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key"},
                                {"Access-Control-Max-Age", "600"}}});
}

Routed find_route(const RequestHead& head, const Services& services) {
  check_access(head);
  const auto url = boost::urls::parse_origin_form(head.target);
  if (!url)
    throw UserError(ErrorCode::invalid,
                    fmt::format("the path {} is not valid; percent-encode its special characters", shown(head.target)));
  if (!head.content_encoding.empty() && !same_name(head.content_encoding, "identity")) {
    return error_reply(unsupported("the Content-Encoding " + shown(head.content_encoding)), 415);
  }
  const std::string path(url->encoded_path());
  if (head.method == "OPTIONS" && head.origin) return preflight_route();
  if (path == "/healthz") return only("GET", head, fixed_route("healthz", {200, R"({"status":"ok"})"}));
  if (path == "/metrics")
    return only("GET", head, {"metrics", [&services](const std::string&, const auto& responder) {
                                serve_metrics(services, responder);
                              }});
  if (path == "/v1/sql") return only("POST", head, sql_route(*url, services.engine));
  if (path.starts_with("/v1/streams/") && url->segments().size() == 3) {
    return head.method == "GET" ? columns_route(url->segments().back(), services.engine)
                                : only("POST", head, ingest_route(head, *url, services.engine));
  }
  if (path == "/v1/ws" && head.wants_websocket) return Route{};
  if (path == "/v1/ws") {
    HttpReply reply = error_reply({ErrorCode::invalid, "this path takes a WebSocket"}, 426);
    reply.headers.emplace_back("Upgrade", "websocket");
    return reply;
  }
  if (std::optional<HttpReply> file = web_file_reply(path))
    return only("GET", head, fixed_route("web", std::move(*file)));
  return error_reply({ErrorCode::unknown_name,
                      "no path " + shown(path),
                      {},
                      "the paths are /v1/sql, /v1/streams/NAME, /v1/ws, /healthz, /metrics and /"},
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
  return error_reply(
      {ErrorCode::limit, fmt::format("the {} is over the limit of {} MiB",
                                     route.name == "sql" ? "SQL text" : "request body", route.body_limit >> 20U)});
}

}  // namespace weir
