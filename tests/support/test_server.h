#pragma once

#include <boost/json/value.hpp>

#include <thread>

#include "client/connection.h"
#include "server/server.h"
#include "tests/support/test_engine.h"

namespace weir::test {

/// A JSON row's values with commas between them, and nothing for NULL.
std::string line_of(const boost::json::value& row);

/// A server on a free loopback port, with a folder and a clock of its own, and a connection to it.
class TestServer {
 public:
  explicit TestServer(Rig rig = {}, ServerOptions options = {});
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer() { stop(); }

  client::Address address() const { return {"127.0.0.1", server_->port()}; }

  /// On a connection of its own, since a refusal may close it.
  client::Response request(const std::string& method, const std::string& target, std::string body = {},
                           const client::Headers& headers = {}) const;
  /// The reply to a request of the owner's that must succeed.
  boost::json::value post(const std::string& target, std::string body);
  /// The sorted rows of a script's last statement.
  Lines query(const std::string& sql);

  void restart();

  ManualClock& clock() { return *clock_; }
  const TempFolder& folder() const { return folder_; }

 private:
  void stop();

  Rig rig_;
  ServerOptions options_;
  TempFolder folder_;
  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  std::unique_ptr<Server> server_;
  std::thread thread_;
  std::unique_ptr<client::HttpConnection> connection_;
};

}  // namespace weir::test
