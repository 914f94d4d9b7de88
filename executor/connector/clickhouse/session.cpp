#include "executor/connector/clickhouse/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "executor/connector/service_address.h"
#include "parser/value/text.h"

namespace weir::clickhouse {
namespace {

constexpr std::string_view special{"\\\t\n\r\0'`", 7};
constexpr std::string_view escapes = "\\tnr0'`";

std::string between(char quote, std::string_view text) {
  std::string out(1, quote);
  append_escaped(out, text);
  return out += quote;
}

Session::Rows parse_rows(std::string_view text) {
  Session::Rows rows{{""}};
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') {
      rows.push_back({""});
    } else if (text[at] == '\t') {
      rows.back().emplace_back();
    } else {
      const size_t escape =
          text[at] == '\\' && at + 1 < text.size() ? escapes.find(text[++at]) : std::string_view::npos;
      rows.back().back() += escape != std::string_view::npos ? special[escape] : text[at];
    }
  }
  rows.pop_back();
  return rows;
}

}  // namespace

void append_escaped(std::string& out, std::string_view text) {
  for (size_t at = text.find_first_of(special); at != std::string_view::npos; at = text.find_first_of(special)) {
    out.append(text.substr(0, at)).append({'\\', escapes[special.find(text[at])]});
    text.remove_prefix(at + 1);
  }
  out += text;
}

std::string literal(std::string_view text) { return between('\'', text); }
std::string identifier(std::string_view name) { return between('`', name); }

Session::Session(const Options& options, std::stop_token stop) : stop_(std::move(stop)) {
  const Url url = service_url(options, "http://localhost:8123");
  origin_ = url.origin();
  // Without the setting, a statement that fails late would still have the status 200.
  request_ = {"POST",
              origin_ + url.path + "?wait_end_of_query=1",
              {},
              {"Content-Type: text/plain"},
              service_timeout(options, std::chrono::seconds{30}),
              url.user.empty() && !url.password.empty() ? "default" : url.user,
              url.password};
  if (options.has("database")) request_.url += "&database=" + percent_encoded(options.required("database"));
  if (!url.query.empty()) request_.url += '&' + url.query;

  constexpr int first_current_year = 24;
  const std::string version = send("SELECT version() FORMAT TabSeparated");
  int year = 0;
  if (std::from_chars(version.data(), version.data() + version.size(), year).ec != std::errc{})
    throw options.error("url", origin_ + " does not answer as ClickHouse does");
  is_current_ = year >= first_current_year;
}

std::string Session::send(std::string_view sql) {
  constexpr size_t most_shown_bytes = 400;
  request_.body = sql;
  WebResponse response = client_.send(request_, stop_);
  if (response.is_success()) return std::move(response.body);
  const std::string_view said = trimmed(response.body);
  throw UserError(ErrorCode::io,
                  fmt::format("{} answered with the status {}: {}", origin_, response.status,
                              said.substr(0, std::min({said.find('\n'), said.find(", e.what()"), most_shown_bytes}))));
}

void Session::execute(std::string_view sql) { send(sql); }

Session::Rows Session::select(const std::string& sql) { return parse_rows(send(sql + " FORMAT TabSeparated")); }

}  // namespace weir::clickhouse
