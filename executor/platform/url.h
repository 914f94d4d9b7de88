#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

struct Url {
  /// Returns nothing unless the text is a URL with a scheme and a host.
  static std::optional<Url> parse(const std::string& text);

  /// The scheme, host and port: the part that is safe to show.
  std::string origin() const { return scheme + "://" + host + (port.empty() ? "" : ':' + port); }
  bool is_http() const { return scheme == "http" || scheme == "https"; }
  bool is_loopback() const;

  std::string scheme;
  /// The user and password are percent-decoded. The other parts are as they were written.
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string path;
  std::string query;
};

/// Writes every byte as `%XX`, except letters, digits and `-._~`.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace weir
