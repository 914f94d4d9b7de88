#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

struct Url {
  /// Nothing unless it has a scheme and a host.
  static std::optional<Url> parse(const std::string& text);

  /// The scheme, host and port: the part that is safe to show.
  std::string origin() const { return scheme + "://" + host + (port.empty() ? "" : ':' + port); }
  bool is_http() const { return scheme == "http" || scheme == "https"; }
  bool is_loopback() const;

  std::string scheme;
  /// These two are decoded, and the others as they were written.
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string path;
  std::string query;
};

/// With all but letters, digits and `-._~` as `%XX`.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace weir
