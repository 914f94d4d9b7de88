#pragma once

#include "executor/format/postgres/big_endian.h"
#include "server/postgres/encryption.h"
#include "server/postgres/peer.h"
#include "server/services.h"

namespace weir::postgres {

/// An error after which the conversation cannot go on.
struct FatalError : UserError {
  explicit FatalError(const UserError& error) : UserError(error) {}
};

struct Message {
  char type = 0;
  /// The body is valid until the next message is read.
  std::string_view body;
};

/// Appends one message to `out`. The destructor completes it by filling in its size.
class MessageWriter {
 public:
  MessageWriter(std::string& out, char type) : out_(out), start_((out += type).size()) { out.append(4, '\0'); }
  MessageWriter(const MessageWriter&) = delete;
  MessageWriter& operator=(const MessageWriter&) = delete;
  ~MessageWriter() { put_size(out_, start_, out_.size() - start_); }

  template <class T>
  MessageWriter& number(T value) {
    append_number(out_, value);
    return *this;
  }
  MessageWriter& bytes(std::string_view bytes) {
    out_ += bytes;
    return *this;
  }
  /// Appends a zero-terminated string. If `text` contains a zero byte, it is cut there.
  MessageWriter& text(std::string_view text) { return bytes(text.substr(0, text.find('\0'))).number('\0'); }

 private:
  std::string& out_;
  size_t start_;
};

/// Reads and writes a peer's messages, within the server's limits. For one thread at a time.
class Channel {
 public:
  Channel(Peer& peer, const Services& services) : peer_(peer), services_(services), share_(services.in_flight) {}

  /// Sends any buffered output unencrypted, and then switches to TLS.
  void start_tls(const Tls& tls);
  bool has_tls() const { return encryption_.has_value(); }

  // Each of the reads below flushes the output before it waits. It throws a `FatalError` if a message is too large or
  // too slow.

  /// Reads a startup message, which has no type byte.
  std::string_view read_startup();
  Message read_login();
  /// Waits without a timeout for a message to start, since a client may be idle between statements.
  Message read();
  /// Reads a message during a `COPY`, where the timeout always applies. Returns nothing if a stop is requested.
  std::optional<Message> read_copy(const std::stop_token& stop);
  /// Returns the next message without consuming it, if it has arrived in full.
  std::optional<Message> peek() const;

  MessageWriter send(char type) { return {out, type}; }
  void send_ready(char status) { send('Z').number(status); }
  /// `sql` is the text that the error's span points into.
  void send_error(const UserError& error, std::string_view sql = {});
  void send_fatal(const UserError& error);
  void send_notice(const std::string& text, bool is_warning);

  /// Sends the buffered output. If a stop is requested, the unsent part stays in the buffer.
  void flush(const std::stop_token& stop = {});
  void flush_if_full(const std::stop_token& stop = {});

  std::string out;

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  std::optional<Message> take(size_t type_bytes, size_t most, std::optional<Deadline> deadline,
                              const std::stop_token& stop);
  bool fill(size_t count, std::optional<Deadline> deadline, const std::stop_token& stop);
  size_t most_bytes() const;

  Peer& peer_;
  std::optional<Encryption> encryption_;
  const Services& services_;
  const Deadline login_deadline_ = std::chrono::steady_clock::now() + services_.options.timeout;
  Allowance::Share share_;
  std::string in_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace weir::postgres
