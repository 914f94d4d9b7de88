#include "server/http/input_routes.h"

#include <charconv>

#include "parser/value/text.h"
#include "parser/value/utf8_converter.h"
#include "server/wire.h"

namespace weir {
namespace {

TextOptions text_options(std::string_view content_type) {
  const std::string type = lower_case(trimmed(content_type.substr(0, content_type.find(';'))));
  if (type.find("json") != std::string::npos) return {FormatKind::json};
  if (type.ends_with("csv")) return {FormatKind::csv};
  if (type == "text/tab-separated-values") return {FormatKind::csv, '\t'};
  return {};
}

/// ASCII is a part of UTF-8, which is what a stream reads unless it says otherwise.
std::string charset_of(std::string_view content_type) {
  constexpr std::string_view key = "charset=";
  for (std::string& parameter : split_trimmed(lower_case(content_type), ';')) {
    std::erase(parameter, '"');
    if (!parameter.starts_with(key)) continue;
    std::string charset = parameter.substr(key.size());
    if (!Utf8Converter::knows(charset)) throw UserError(ErrorCode::invalid, "no charset " + shown(charset));
    return charset == "us-ascii" ? "" : charset;
  }
  return {};
}

HttpReply stream_error_reply(const UserError& error) {
  return error_reply(error, error.code() == ErrorCode::unknown_name ? std::optional{404U} : std::nullopt);
}

size_t line_number(const std::string& text) {
  int64_t line = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), line);
  if (line >= 0 && end == text.data() + text.size()) return static_cast<size_t>(line);
  throw UserError(ErrorCode::invalid, "\"first-line\" must be the number of a line, not " + shown(text));
}

}  // namespace

Route ingest_route(const RequestHead& head, const boost::urls::url_view& url, const Caller& caller, Engine& engine) {
  IngestRequest request{url.segments().back(), {}, text_options(head.content_type)};
  request.tenant = caller.tenant;
  request.idempotency_key = head.idempotency_key;
  request.encoding = charset_of(head.content_type);
  for (const auto& parameter : parameters_of(url)) {
    if (parameter.key == "partition") {
      request.partition = parameter.value;
    } else if (parameter.key == "first-line") {
      request.text.first_line = line_number(parameter.value);
    } else if (parameter.key == "csv.decimal-separator") {
      request.text.decimal_mark = bind_text_rules({{{{parameter.key, {}}, {parameter.value, {}}}}, {}}).decimal_mark;
    } else {
      throw no_parameter(parameter.key, std::array<std::string, 3>{"partition", "first-line", "csv.decimal-separator"});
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
  return {"ingest", std::move(serve), engine.limits().body_bytes};
}

Route columns_route(const std::string& stream, const Caller& caller, Engine& engine) try {
  return fixed_route("columns", {200, input_json(engine.input_of(stream, caller.tenant.get()))});
} catch (const UserError& error) {
  return fixed_route("columns", stream_error_reply(error));
}

Route describe_route(const RequestHead& head, const boost::urls::url_view& url, Engine& engine) {
  std::vector<ast::Option> given;
  for (const auto& parameter : parameters_of(url)) given.push_back({{parameter.key, {}}, {parameter.value, {}}});
  const Options options(std::move(given), {});
  options.check_known(text_option_names());
  TextRules rules = bind_text_rules(options);
  if (rules.format == FormatKind::detect) rules.format = text_options(head.content_type).format;
  if (rules.encoding.empty()) rules.encoding = charset_of(head.content_type);
  const auto serve = [&engine, rules](std::string body, const std::shared_ptr<Responder>& responder) {
    engine.infer(std::move(body), rules, [responder](const Outcome<InferredInput>& outcome) {
      const auto* error = std::get_if<UserError>(&outcome);
      responder->reply(error != nullptr ? error_reply(*error)
                                        : HttpReply{200, input_json(std::get<InferredInput>(outcome))});
    });
  };
  return {"describe", serve, engine.limits().body_bytes};
}

}  // namespace weir
