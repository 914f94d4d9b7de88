#include "server/postgres/clients.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include "executor/format/postgres/big_endian.h"
#include "server/postgres/scram.h"

namespace weir {

class PostgresClients::Socket final : public postgres::Peer {
 public:
  using Clock = std::chrono::steady_clock;

  Socket(PostgresClients& all, int descriptor) : all_(all), descriptor_(descriptor) {
    fcntl(descriptor_, F_SETFL, 0);
    const std::lock_guard lock(all_.mutex_);
    key = {++all_.last_process_ % INT32_MAX, postgres::FieldReader(postgres::random_bytes(4)).number<uint32_t>()};
    all_.sockets_[key] = this;
    all_.has_clients_.notify_one();
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() override {
    const std::lock_guard lock(all_.mutex_);
    all_.sockets_.erase(key);
    close(descriptor_);
  }

  size_t read(std::span<char> space, std::optional<Clock::time_point> deadline, const std::stop_token& stop) override {
    // An idle client is waited for in the read itself, which a stopping server ends by shutting the socket down.
    const bool is_idle = !deadline && !stop.stop_possible();
    while (is_idle || wait_for(POLLIN, deadline, stop)) {
      const ssize_t count = recv(descriptor_, space.data(), space.size(), is_idle ? 0 : MSG_DONTWAIT);
      if (all_.services_.stopping.stop_requested()) break;
      if (count > 0) return static_cast<size_t>(count);
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) throw postgres::PeerIsGone();
    }
    return 0;
  }

  size_t write(std::string_view bytes, const std::stop_token& stop) override {
    size_t sent = 0;
    while (sent < bytes.size()) {
      const ssize_t count = send(descriptor_, bytes.data() + sent, bytes.size() - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN && errno != EINTR) throw postgres::PeerIsGone();
      if (count >= 0) sent += static_cast<size_t>(count);
      if (count >= 0 || wait_for(POLLOUT, Clock::now() + all_.services_.options.timeout, stop)) continue;
      if (stop.stop_requested()) break;
      throw postgres::PeerIsGone();
    }
    return sent;
  }

  void set_running(std::stop_source statement, Duration limit) override {
    const std::lock_guard lock(mutex_);
    running_ = std::move(statement);
    deadline_ =
        limit > Duration{} ? Clock::now() + std::min<Duration>(limit, std::chrono::years{1}) : Clock::time_point::max();
  }

  void cancel_other(postgres::CancelKey other) override { all_.cancel(other); }

  void cancel() {
    const std::lock_guard lock(mutex_);
    running_.request_stop();
  }

  void cancel_if_unwanted() {
    const std::lock_guard lock(mutex_);
    pollfd request{descriptor_, POLLRDHUP, 0};
    if (running_.stop_possible() && (Clock::now() >= deadline_ || poll(&request, 1, 0) > 0)) running_.request_stop();
  }

 private:
  /// Returns false if the deadline or a stop comes first.
  bool wait_for(short event, std::optional<Clock::time_point> deadline, const std::stop_token& stop) const {
    constexpr int short_wait_ms = 100;
    while (!all_.services_.stopping.stop_requested() && !stop.stop_requested() &&
           (!deadline || Clock::now() < *deadline)) {
      pollfd request{descriptor_, event, 0};
      if (poll(&request, 1, short_wait_ms) > 0 && !all_.services_.stopping.stop_requested()) return true;
    }
    return false;
  }

  PostgresClients& all_;
  int descriptor_;
  std::mutex mutex_;
  std::stop_source running_{std::nostopstate};
  Clock::time_point deadline_;
};

void PostgresClients::serve(int socket, const std::optional<UserError>& refusal) {
  if (!watcher_.joinable()) watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  threads_.post([this, socket, refusal,
                 member = std::make_shared<Census::Member>(services_.traffic.postgres_connections.join())] {
    converse(socket, refusal);
  });
}

void PostgresClients::converse(int socket, const std::optional<UserError>& refusal) try {
  Socket peer(*this, socket);
  const std::stop_callback on_stopping(services_.stopping, [&] {
    peer.cancel();
    shutdown(socket, SHUT_RD);
  });
  postgres::converse(peer, services_, refusal);
} catch (const std::exception& error) {
  spdlog::error("a connection was closed after an internal error: {}", error.what());
}

void PostgresClients::cancel(postgres::CancelKey key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = sockets_.find(key); found != sockets_.end()) found->second->cancel();
}

void PostgresClients::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_clients_.wait(lock, stop, [this] { return !sockets_.empty(); }) && !stop.stop_requested()) {
    has_clients_.wait_for(lock, stop, std::chrono::milliseconds{100}, [] { return false; });
    for (const auto& [key, socket] : sockets_) socket->cancel_if_unwanted();
  }
}

}  // namespace weir
