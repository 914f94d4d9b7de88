#include "tests/bench/load/sockets.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <system_error>
#include <utility>

#include "executor/column/byte_codec.h"

namespace weir::bench {
namespace {

template <class Number>
Number checked(Number result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

Socket::Socket(uint16_t port) : descriptor_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  checked(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  const int on = 1;
  checked(setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
}

Socket::~Socket() { close(descriptor_); }

void Socket::send(std::string_view bytes, int flags) const {
  while (!bytes.empty())
    bytes.remove_prefix(
        static_cast<size_t>(checked(::send(descriptor_, bytes.data(), bytes.size(), flags | MSG_NOSIGNAL))));
}

void Socket::read_some() {
  std::array<char, size_t{64} << 10U> bytes;
  const ssize_t count = checked(read(descriptor_, bytes.data(), bytes.size()));
  if (count == 0) throw std::runtime_error("the server has hung up");
  received_.append(bytes.data(), static_cast<size_t>(count));
}

std::string Socket::take_head() {
  while (received_.find("\r\n\r\n") == std::string::npos) read_some();
  std::string head = received_.substr(0, received_.find("\r\n\r\n") + 4);
  received_.erase(0, head.size());
  return head;
}

void Socket::post(std::string_view path, std::string_view body) const {
  send(fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n",
                   path, owner_token, body.size()),
       MSG_MORE);
  send(body);
}

std::string Socket::read_reply() {
  const std::string head = take_head();
  while (received_.size() < number_after("Content-Length: ", head)) read_some();
  if (!head.starts_with("HTTP/1.1 200")) throw std::runtime_error(received_);
  return std::exchange(received_, {});
}

void Socket::ask_for_websocket(std::string_view token) const {
  send(
      fmt::format("GET /v1/ws HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nUpgrade: "
                  "websocket\r\nConnection: Upgrade\r\n"
                  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n",
                  token));
}

void Socket::send_message(std::string_view text) const {
  const size_t size = text.size();
  const std::string length = size < 126 ? std::string{static_cast<char>(0x80U | size)}
                                        : std::string{'\xfe', static_cast<char>(size >> 8U), static_cast<char>(size)};
  // One text frame, with a mask of zeros.
  send('\x81' + length + std::string(4, '\0') + std::string(text));
}

void Socket::subscribe(std::string_view target) {
  ask_for_websocket();
  take_head();
  send_message(fmt::format(R"({{"type":"subscribe","id":"a",{}}})", target));
}

void Socket::read_messages(const std::function<void(std::string_view)>& visit) {
  read_some();
  constexpr char ping_frame = '\x89';
  std::string_view rest = received_;
  while (rest.size() >= 2) {
    size_t size = static_cast<uint8_t>(rest[1]);
    const size_t head = size == 127 ? 10 : size == 126 ? 4 : 2;
    if (rest.size() < head) break;
    if (head > 2) size = head == 10 ? unsorted(&rest[2]) : ntohs(load<uint16_t>(&rest[2]));
    if (rest.size() < head + size) break;
    const std::string_view message = rest.substr(head, size);
    if (message.starts_with(R"({"type":"error")")) throw std::runtime_error(std::string(message));
    if (rest[0] != ping_frame) visit(message);
    rest.remove_prefix(head + size);
  }
  received_.erase(0, received_.size() - rest.size());
}

uint64_t Socket::read_until_ready() {
  std::optional<uint64_t> position;
  while (!position) {
    read_messages([&](std::string_view message) {
      if (message.starts_with(R"({"type":"ready")")) position = number_after(".", message);
    });
  }
  return *position;
}

BareServer::BareServer() : listener_(checked(socket(AF_INET, SOCK_STREAM, 0))) {
  const sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  checked(bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  checked(listen(listener_, 1));
}

BareServer::~BareServer() {
  close(listener_);
  std::ranges::for_each(clients_, close);
}

uint16_t BareServer::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size));
  return ntohs(address.sin_port);
}

void BareServer::accept_one() { clients_.push_back(checked(accept(listener_, nullptr, nullptr))); }

void BareServer::send_to_all(std::string_view text) const {
  const std::string frame = std::string{'\x81', static_cast<char>(text.size())} + std::string(text);
  for (const int client : clients_) checked(write(client, frame.data(), frame.size()));
}

SocketSet::SocketSet() : descriptor_(checked(epoll_create1(0))) {}

SocketSet::~SocketSet() { close(descriptor_); }

void SocketSet::add(Socket& socket) const {
  epoll_event event{EPOLLIN, {&socket}};
  checked(epoll_ctl(descriptor_, EPOLL_CTL_ADD, socket.descriptor(), &event));
}

void SocketSet::for_each_readable(const std::function<void(Socket&)>& visit) const {
  std::array<epoll_event, 256> events{};
  const auto count = static_cast<size_t>(checked(epoll_wait(descriptor_, events.data(), events.size(), 100)));
  for (size_t i = 0; i < count; ++i) visit(*static_cast<Socket*>(events[i].data.ptr));
}

uint64_t number_after(std::string_view label, std::string_view text) {
  const size_t at = text.rfind(label);
  uint64_t number = 0;
  if (at == std::string_view::npos ||
      std::from_chars(text.begin() + at + label.size(), text.end(), number).ec != std::errc{})
    throw std::runtime_error(fmt::format("no number after {} in {}", label, text.substr(0, 300)));
  return number;
}

}  // namespace weir::bench
