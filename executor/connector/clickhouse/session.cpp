#include "executor/connector/clickhouse/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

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

/// Each selected row ends with this field. An exception in the middle of a reply does not, so it cannot pass for a row.
constexpr std::string_view row_end = "\tend-of-row";

Session::Fields split_fields(std::string_view line) {
  Session::Fields fields;
  for (size_t start = 0; start <= line.size();) {
    fields.push_back(line.substr(start, line.find('\t', start) - start));
    start += fields.back().size() + 1;
  }
  return fields;
}

}  // namespace

void append_escaped(std::string& out, std::string_view text) {
  for (size_t at = text.find_first_of(special); at != std::string_view::npos; at = text.find_first_of(special)) {
    out.append(text.substr(0, at)).append({'\\', escapes[special.find(text[at])]});
    text.remove_prefix(at + 1);
  }
  out += text;
}

std::optional<std::string> unescaped(std::string_view field) {
  if (field == "\\N") return std::nullopt;
  std::string text;
  for (size_t at = 0; at < field.size(); ++at) {
    const bool is_escape = field[at] == '\\' && at + 1 < field.size();
    const char letter = field[is_escape ? ++at : at];
    const size_t known = is_escape ? escapes.find(letter) : std::string_view::npos;
    text += known != std::string_view::npos ? special[known]
            : is_escape && letter == 'b'    ? '\b'
            : is_escape && letter == 'f'    ? '\f'
                                            : letter;
  }
  return text;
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

  const Rows answer = select("version()");
  std::pair<int, int> version;
  if (answer.empty() || std::sscanf(answer[0][0].c_str(), "%d.%d", &version.first, &version.second) != 2)
    throw options.error("url", origin_ + " does not answer as ClickHouse does");
  is_current_ = version >= std::pair{24, 0};
  // Under async_insert, a profile may have the server acknowledge rows that it has not stored. Older servers refuse the
  // setting.
  if (version >= std::pair{21, 11}) request_.url += "&wait_for_async_insert=1";
}

void Session::fail(long status, std::string_view said) const {
  constexpr size_t most_shown_bytes = 400;
  const size_t code = said.rfind("Code: ", said.find("DB::Exception"));
  said = trimmed(said.substr(code == std::string_view::npos ? 0 : code));
  const std::string message = fmt::format(
      "{} answered with {}: {}", origin_, status / 100 == 2 ? "an error" : fmt::format("the status {}", status),
      said.substr(0, std::min({said.find('\n'), said.find(", e.what()"), most_shown_bytes})));
  if (said.find("Too many partitions") != std::string_view::npos) throw TooManyPartitions(message);
  throw UserError(ErrorCode::io, message);
}

void Session::execute(std::string_view sql) {
  WebRequest request = request_;
  request.body = sql;
  const WebResponse response = writer_.send(request, stop_);
  const bool has_failed = !response.is_success() || !trimmed(response.body).empty() ||
                          response.headers.contains("x-clickhouse-exception-code");
  if (has_failed) fail(response.status, response.body);
}

void Session::for_each_row(const std::string& columns, const std::string& rest,
                           const std::function<void(const Fields&)>& visit) {
  const std::string sql = fmt::format("SELECT {}, '{}' {} FORMAT TabSeparated", columns, row_end.substr(1), rest);
  WebRequest request = request_;
  request.body = sql;
  std::string unread;
  request.take_body = [&](std::string_view bytes) {
    unread += bytes;
    std::string_view text = unread;
    // From the first line that is no row on, all is kept for the error.
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos && text.substr(0, end).ends_with(row_end);
         text.remove_prefix(end + 1))
      visit(split_fields(text.substr(0, end - row_end.size())));
    unread.erase(0, unread.size() - text.size());
  };
  const WebResponse response = reader_.send(request, stop_);
  if (!response.is_success() || !unread.empty()) fail(response.status, response.body + unread);
}

Session::Rows Session::select(const std::string& columns, const std::string& rest) {
  Rows rows;
  for_each_row(columns, rest, [&](const Fields& fields) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string_view field : fields) row.push_back(unescaped(field).value_or(""));
  });
  return rows;
}

}  // namespace weir::clickhouse
