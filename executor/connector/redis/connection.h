#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "executor/platform/url.h"
#include "parser/user_error.h"
#include "parser/value/instant.h"

struct redisContext;

namespace weir::redis {

struct Reply {
  /// Unset unless the reply is a string.
  std::optional<std::string> text;
  std::vector<Reply> items;
  /// Whether the command was refused because its key holds another type.
  bool is_wrong_type = false;
};

using Command = std::vector<std::string_view>;

/// A connection that has logged in and chosen its database. It cannot be used again after it has thrown a UserError.
class Connection {
 public:
  Connection(const Url& url, Duration timeout, const std::stop_token& stop);

  /// Queues a command. It is sent when `take_replies` is called.
  void add(const Command& command);
  /// Returns the replies to the queued commands. Throws if a reply is an error or contains one, unless the error is
  /// only that a key has the wrong type.
  std::vector<Reply> take_replies();

  Reply call(const Command& command);

 private:
  UserError lost() const;
  void start_tls(const std::string& host);
  UserError tls_failure(int outcome) const;
  /// Null if the connection is lost.
  void* next_reply();

  std::string origin_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  /// Set for `rediss://`. This version of hiredis has no TLS, so it then only spells commands and reads replies.
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  size_t waiting_ = 0;
};

}  // namespace weir::redis
