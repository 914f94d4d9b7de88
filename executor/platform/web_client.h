#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "parser/value/instant.h"

namespace weir {

struct WebRequest {
  std::string method;
  std::string url;
  std::string_view body{};
  /// Each header is written as `Name: value`.
  std::vector<std::string> headers{};
  /// The limit for the whole request and its reply.
  Duration timeout = std::chrono::seconds{30};

  /// These are for basic authentication. If `aws_scope` is set, as `region:service`, they are the AWS key that signs
  /// the request.
  std::string user{};
  std::string password{};
  std::string aws_scope{};
  /// A file of certificates to trust in place of the system's.
  std::string certificates{};

  /// What the reply has beyond this is left unread.
  size_t most_reply_bytes = size_t{1} << 20U;
  /// If set, this takes the body of a successful reply as it comes, and may throw. The timeout is then for a pause in
  /// the reply, not for all of it.
  std::function<void(std::string_view)> take_body{};
};

struct WebResponse {
  long status = 0;
  std::string body;
  /// The headers, by their names in lower case.
  std::map<std::string, std::string> headers;

  bool is_success() const { return status / 100 == 2; }
};

/// Makes HTTP and HTTPS requests, and keeps the connection. It follows no redirect. For one thread at a time.
class WebClient {
 public:
  WebClient();

  /// Throws a UserError if no reply comes. The error shows only the origin of the URL. A stop request takes effect
  /// within a second.
  WebResponse send(const WebRequest& request, const std::stop_token& stop = {});

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace weir
