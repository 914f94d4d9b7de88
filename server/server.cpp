#include "server/server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <charconv>

#include "parser/value/text.h"
#include "server/auth/access.h"
#include "server/connections.h"
#include "server/postgres/clients.h"

namespace weir {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;

Tcp::endpoint endpoint_of(asio::io_context& context, std::string_view address, const Access& access) {
  const size_t colon = address.rfind(':');
  const std::string_view digits = address.substr(colon + 1);
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (colon == std::string_view::npos || error != std::errc{} || end != digits.end()) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("the address must be HOST:PORT, such as 127.0.0.1:7878, not {}", shown(address)));
  }
  std::string_view host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!is_loopback(host) && !access.has_tokens()) {
    throw UserError(ErrorCode::forbidden,
                    fmt::format("with no WEIR_TOKEN the server listens only on loopback, not on {}", shown(host)));
  }
  if (host.empty()) return {Tcp::v4(), port};
  if (same_name(host, "localhost")) return {asio::ip::address_v4::loopback(), port};
  return Tcp::resolver(context).resolve(host, digits).begin()->endpoint();
}

EngineOptions with_timeout(EngineOptions options, Duration timeout) {
  options.timeout = timeout;
  return options;
}

Tcp::acceptor listen_on(asio::io_context& context, const std::string& address, const Access& access) {
  try {
    return {context, endpoint_of(context, address, access)};
  } catch (const boost::system::system_error& error) {
    throw UserError(ErrorCode::io, fmt::format("cannot listen on {}: {}", address, error.code().message()));
  }
}

}  // namespace

/// The engine goes first, because its threads post to the context until they end.
struct Server::Parts {
  Parts(const std::string& address, EngineOptions engine_options, ServerOptions server_options)
      : options(std::move(server_options)),
        tls(options.tls_certificate.empty() ? nullptr
                                            : std::make_unique<Tls>(options.tls_certificate, options.tls_key)),
        acceptor(listen_on(context, address, access)),
        engine(with_timeout(std::move(engine_options), options.timeout)),
        services{engine, options, access, in_flight, traffic, stopping.get_token(), tls.get()} {}
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() { stopping.request_stop(); }

  void accept() {
    acceptor.async_accept([this](boost::system::error_code error, Tcp::socket socket) {
      if (error) return pause_accepting(error);
      socket.set_option(Tcp::no_delay(true), error);
      socket.set_option(Tcp::socket::keep_alive(true), error);
      accept();
      serve_connection(std::move(socket), services, postgres);
    });
  }

  /// Out of file descriptors, accepting again at once would only spin.
  void pause_accepting(boost::system::error_code why) {
    spdlog::warn("cannot accept a connection: {}", why.message());
    pause.expires_after(std::chrono::milliseconds{500});
    pause.async_wait([this](boost::system::error_code) { accept(); });
  }

  void reload_tls_on_signal() {
    hang_ups.async_wait([this](boost::system::error_code error, int) {
      if (error) return;
      try {
        tls->reload();
        spdlog::info("the TLS certificate has been read again");
      } catch (const UserError& fault) {
        spdlog::error("the old TLS certificate stays in use, because {}", fault.with_hint());
      }
      reload_tls_on_signal();
    });
  }

  const ServerOptions options;
  const std::unique_ptr<Tls> tls;
  const Access access{options.tokens, options.origins};
  Allowance in_flight{options.bytes_in_flight};
  Traffic traffic;
  std::stop_source stopping;
  asio::io_context context{1};
  Tcp::acceptor acceptor;
  asio::steady_timer pause{context};
  asio::steady_timer last_moment{context};
  asio::signal_set signals{context};
  asio::signal_set hang_ups{context};
  Engine engine;
  const Services services;
  PostgresClients postgres{services};
};

Server::Server(const std::string& address, EngineOptions options, ServerOptions server_options)
    : parts_(std::make_unique<Parts>(address, std::move(options), std::move(server_options))) {
  parts_->accept();
}

Server::~Server() = default;

Engine& Server::engine() { return parts_->engine; }

uint16_t Server::port() const { return parts_->acceptor.local_endpoint().port(); }

std::string Server::url() const {
  const asio::ip::address host = parts_->acceptor.local_endpoint().address();
  return fmt::format("{}://{}:{}", parts_->tls ? "https" : "http",
                     host.is_v6() ? '[' + host.to_string() + ']' : host.to_string(), port());
}

void Server::handle_signals() {
  if (parts_->tls) parts_->hang_ups.add(SIGHUP);
  if (parts_->tls) parts_->reload_tls_on_signal();
  parts_->signals.add(SIGINT);
  parts_->signals.add(SIGTERM);
  parts_->signals.async_wait([this](boost::system::error_code, int) {
    // Statements that are running get a moment to tell their clients that they were cancelled.
    parts_->stopping.request_stop();
    parts_->last_moment.expires_after(
        std::chrono::milliseconds{parts_->traffic.http_connections.count() > 0 ? 100 : 0});
    parts_->last_moment.async_wait([this](boost::system::error_code) { stop(); });
  });
}

void Server::run() {
  while (!parts_->context.stopped()) {
    try {
      parts_->context.run();
    } catch (const std::exception& error) {
      spdlog::error("a connection was closed after an internal error: {}", error.what());
    }
  }
}

void Server::stop() { parts_->context.stop(); }

}  // namespace weir
