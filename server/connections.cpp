#include "server/connections.h"

#include <boost/asio/steady_timer.hpp>

#include "parser/value/text.h"
#include "server/postgres/clients.h"

namespace weir {
namespace {

/// A connection that has sent nothing yet.
struct Newcomer {
  boost::asio::ip::tcp::socket socket;
  Census::Member member;
  std::optional<UserError> refusal{};
  boost::asio::steady_timer patience{socket.get_executor()};
};

void hand_over(Newcomer& newcomer, const Services& services, PostgresClients& postgres) {
  constexpr char tls_handshake = 22;
  char first = 1;
  recv(newcomer.socket.native_handle(), &first, 1, MSG_PEEK | MSG_DONTWAIT);
  // PostgreSQL's first message starts with its size, which is small.
  if (first == 0) return postgres.serve(newcomer.socket.release(), newcomer.refusal);
  const bool has_tls = services.tls != nullptr && first == tls_handshake;
  if (services.tls != nullptr && !has_tls)
    newcomer.refusal = UserError(ErrorCode::invalid, "this server takes only TLS", {}, "use https:// or wss://");
  serve_http(std::move(newcomer.socket), has_tls, services, newcomer.refusal);
}

}  // namespace

void serve_connection(boost::asio::ip::tcp::socket socket, const Services& services, PostgresClients& postgres) {
  // Past the cap, this many more connections are told why they are refused.
  constexpr size_t most_refusals = 64;
  Traffic& traffic = services.traffic;
  const size_t open =
      traffic.http_connections.count() + traffic.websockets.count() + traffic.postgres_connections.count();
  const size_t most = services.options.connections;
  if (open >= most + most_refusals) return;
  const auto newcomer = std::make_shared<Newcomer>(Newcomer{std::move(socket), traffic.http_connections.join()});
  if (open >= most)
    newcomer->refusal = UserError(ErrorCode::busy, fmt::format("the server is at its limit of {} (--max-connections)",
                                                               counted(most, "connection")))
                            .with_sql_state("53300");
  newcomer->patience.expires_after(newcomer->refusal ? std::chrono::milliseconds{200} : services.options.timeout);
  newcomer->patience.async_wait([newcomer](boost::system::error_code error) {
    if (!error) newcomer->socket.cancel(error);
  });
  newcomer->socket.async_wait(boost::asio::ip::tcp::socket::wait_read,
                              [newcomer, &services, &postgres](boost::system::error_code error) {
                                newcomer->patience.cancel();
                                newcomer->member.reset();
                                if (!error || newcomer->refusal) hand_over(*newcomer, services, postgres);
                              });
}

}  // namespace weir
