#include "executor/connector/postgres/connection.h"

#include <fmt/format.h>
#include <poll.h>

#include "executor/connector/service_address.h"
#include "executor/connector/variables.h"
#include "executor/platform/url.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir::postgres {
namespace {

void read_url(const Options& options, const PathPolicy& paths, std::map<std::string, std::string>& settings) {
  static const std::array<std::string, 7> known{"user",    "password", "sslmode",        "sslrootcert",
                                                "sslcert", "sslkey",   "channel_binding"};
  const std::string& written = options.required("url");
  const std::optional<Url> url = Url::parse(written.starts_with("jdbc:") ? written.substr(5) : written);
  const bool is_ours = url && (url->scheme == "postgresql" || url->scheme == "postgres");
  if (!is_ours && written.starts_with("jdbc:") && !written.starts_with("jdbc:postgres"))
    throw options.error("url", fmt::format("Weir has no driver for {}", shown(written.substr(0, written.find(':', 5)))),
                        "of JDBC's databases, it speaks only to PostgreSQL, as in jdbc:postgresql://host/database");
  if (!url || !is_ours) throw options.error("url", "'url' must be like postgresql://host:5432/database");
  settings = {{"host", url->host.starts_with('[') ? url->host.substr(1, url->host.size() - 2) : url->host},
              {"port", url->port},
              {"user", url->user},
              {"password", url->password},
              {"dbname", percent_decoded(url->path.substr(std::min<size_t>(1, url->path.size())))}};
  for (const std::string& pair : split_trimmed(url->query, '&')) {
    if (pair.empty()) continue;
    const std::string name = pair.substr(0, pair.find('='));
    const std::string value = percent_decoded(pair.substr(std::min(name.size() + 1, pair.size())));
    if (std::ranges::count(known, name) == 0)
      throw options.error("url", fmt::format("the URL cannot have the parameter {}", shown(name)),
                          "it takes " + joined(known, ", "));
    settings[name] = name.ends_with("cert") || name == "sslkey" ? paths.resolve(value).string() : value;
  }
}

std::string on_one_line(std::string_view text) { return printable(joined(split_trimmed(trimmed(text), '\n'), " ")); }

}  // namespace

Address::Address(const Options& written, const PathPolicy& paths) {
  const Options options = with_variables(written);
  timeout = service_timeout(options, std::chrono::seconds{30});
  if (!options.has("hostname")) {
    read_url(options, paths, settings);
  } else {
    settings = {{"host", options.required("hostname")},
                {"port", options.text("port", "")},
                {"dbname", options.required("database-name")},
                {"sslmode", options.text("sslmode", "")}};
    if (options.has("sslrootcert")) settings["sslrootcert"] = paths.resolve(options.required("sslrootcert"));
    if (settings["host"].empty() || settings["host"].find_first_of("/@,") != std::string::npos)
      throw options.error("hostname", "'hostname' must be the name or the address of one host");
  }
  if (settings["port"].empty()) settings["port"] = "5432";
  if (options.has("username")) settings["user"] = options.required("username");
  if (options.has("password")) settings["password"] = options.required("password");
}

std::string Address::description() const {
  return printable(fmt::format("PostgreSQL at {}:{}", settings.at("host"), settings.at("port")));
}

std::string quoted_name(const std::string& name) {
  constexpr size_t most_bytes = 63;
  if (name.size() > most_bytes)
    throw Obstacle(
        fmt::format("the name {} is longer than the {} bytes that PostgreSQL keeps", shown(name), most_bytes));
  return quoted_with('"', name);
}

Connection::Connection(const Address& address, std::stop_token stop, bool replicates)
    : description_(address.description()), timeout_(address.timeout), stop_(std::move(stop)) {
  std::map<std::string, std::string> settings = address.settings;
  settings.insert({{"application_name", "weir"},
                   {"client_encoding", "UTF8"},
                   {"gssencmode", "disable"},
                   {"keepalives_idle", "30"},
                   {"replication", replicates ? "database" : "false"},
                   {"options",
                    "-c TimeZone=UTC -c DateStyle=ISO -c IntervalStyle=postgres -c extra_float_digits=3 -c "
                    "standard_conforming_strings=on "
                    "-c row_security=off -c statement_timeout=0 -c idle_in_transaction_session_timeout=0"}});
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.insert(names.end(), name.c_str());
    values.insert(values.end(), value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  PGconn* const own = connection_.get();
  if (!connection_) throw std::bad_alloc();
  PQsetNoticeProcessor(
      own, [](void*, const char*) {}, nullptr);
  for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK; step = PQconnectPoll(own)) {
    if (step == PGRES_POLLING_FAILED || PQstatus(own) == CONNECTION_BAD) throw failure(PQerrorMessage(own));
    wait_or_fail(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, timeout_);
  }
  PQsetnonblocking(own, 1);
}

UserError Connection::failure(std::string_view cause) const {
  return {ErrorCode::io, fmt::format("{}: {}", description_, on_one_line(cause))};
}

void Connection::fail(const PGresult* result) const {
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* const message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const UserError error = failure(message != nullptr ? message : PQresultErrorMessage(result));
  // These classes are of bad data, of broken constraints, of missing names or rights, and of limits.
  static constexpr std::array lasting{"22", "23", "42", "54"};
  if (state != nullptr && std::ranges::count(lasting, std::string_view(state).substr(0, 2)) > 0)
    throw Obstacle(error.what());
  throw UserError(error);
}

bool Connection::wait_for(short events, Duration patience) {
  const auto start = std::chrono::steady_clock::now();
  for (Duration left = patience;;
       left = patience - std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start)) {
    if (stop_.stop_requested()) throw UserError(ErrorCode::cancelled, "the wait for PostgreSQL was given up");
    pollfd request{PQsocket(connection_.get()), events, 0};
    if (request.fd < 0) throw failure("the connection has been lost");
    if (poll(&request, 1, static_cast<int>(std::clamp<int64_t>(left.count() / 1000, 0, 50))) > 0) return true;
    if (left < std::chrono::milliseconds{50}) return false;
  }
}

void Connection::wait_or_fail(short events, Duration patience) {
  if (!wait_for(events, patience))
    throw failure(fmt::format("no answer has come for {}; see 'timeout'", to_string(patience)));
}

void Connection::send_all() {
  for (int state = PQflush(connection_.get()); state != 0; state = PQflush(connection_.get())) {
    if (state > 0) wait_or_fail(POLLIN | POLLOUT, timeout_);
    if (state < 0 || PQconsumeInput(connection_.get()) == 0) throw failure(PQerrorMessage(connection_.get()));
  }
}

/// The first error outranks the other results.
Result Connection::take_results(Duration patience) {
  PGconn* const own = connection_.get();
  Result last(nullptr);
  const auto has_failed = [&last] { return last.get() != nullptr && PQresultStatus(last.get()) == PGRES_FATAL_ERROR; };
  while (true) {
    while (PQisBusy(own) != 0) {
      wait_or_fail(POLLIN, patience);
      if (PQconsumeInput(own) == 0) has_failed() ? fail(last.get()) : throw failure(PQerrorMessage(own));
    }
    Result next(PQgetResult(own));
    if (next.get() == nullptr) break;
    const ExecStatusType status = PQresultStatus(next.get());
    if (!has_failed()) last = std::move(next);
    if (status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) break;
  }
  if (has_failed()) fail(last.get());
  return last;
}

Result Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  PGconn* const own = connection_.get();
  const int is_sent = values.empty() ? PQsendQuery(own, sql.c_str())
                                     : PQsendQueryParams(own, sql.c_str(), static_cast<int>(values.size()), nullptr,
                                                         values.data(), nullptr, nullptr, 0);
  if (is_sent == 0) throw failure(PQerrorMessage(own));
  send_all();
  return take_results(timeout_);
}

Result Connection::run_patiently(const std::string& sql) {
  if (PQsendQuery(connection_.get(), sql.c_str()) == 0) throw failure(PQerrorMessage(connection_.get()));
  send_all();
  return take_results(std::chrono::years{1});
}

int Connection::take_copy_data() {
  char* bytes = nullptr;
  int size = PQgetCopyData(connection_.get(), &bytes, 1);
  if (size == 0) size = PQconsumeInput(connection_.get()) != 0 ? PQgetCopyData(connection_.get(), &bytes, 1) : -2;
  copied_.reset(bytes);
  if (size < -1) throw failure(PQerrorMessage(connection_.get()));
  if (size < 0) take_results(timeout_);
  return size;
}

std::optional<std::string_view> Connection::read_copy() {
  int size = take_copy_data();
  for (; size == 0; size = take_copy_data()) wait_or_fail(POLLIN, timeout_);
  return size > 0 ? std::optional{std::string_view(copied_.get(), static_cast<size_t>(size))} : std::nullopt;
}

std::optional<std::string_view> Connection::poll_copy(Duration patience) {
  int size = take_copy_data();
  while (size == 0 && patience > Duration{} && wait_for(POLLIN, patience)) size = take_copy_data();
  if (size < 0) throw failure("the server has ended the replication");
  return size > 0 ? std::optional{std::string_view(copied_.get(), static_cast<size_t>(size))} : std::nullopt;
}

void Connection::write_copy(std::string_view message) {
  if (PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1)
    throw failure(PQerrorMessage(connection_.get()));
  send_all();
}

}  // namespace weir::postgres
