#include "tests/support/test_server.h"

#include <boost/json.hpp>

#include "parser/value/text.h"

namespace weir::test {

namespace json = boost::json;

std::string line_of(const json::value& row) {
  Lines values;
  for (const auto& member : row.as_object()) {
    const json::value& value = member.value();
    values.push_back(value.is_null()     ? ""
                     : value.is_string() ? std::string(value.get_string())
                                         : json::serialize(value));
  }
  return joined(values, ",");
}

TestServer::TestServer(Rig rig, ServerOptions options) : rig_(rig), options_(std::move(options)) { restart(); }

void TestServer::stop() {
  if (!server_) return;
  server_->stop();
  thread_.join();
  server_.reset();
}

void TestServer::restart() {
  stop();
  server_ = std::make_unique<Server>("127.0.0.1:0", rig_.options(folder_, clock_), options_);
  connection_ = std::make_unique<client::HttpConnection>(address());
  thread_ = std::thread([this] { server_->run(); });
}

client::Response TestServer::request(const std::string& method, const std::string& target, std::string body,
                                     const client::Headers& headers) const {
  return client::HttpConnection(address()).request(method, target, std::move(body), headers);
}

json::value TestServer::post(const std::string& target, std::string body) {
  const client::Response response =
      connection_->request("POST", target, std::move(body), {{"Authorization", "Bearer " + options_.tokens.owner}});
  if (response.status != 200) throw std::runtime_error(response.body);
  return json::parse(response.body);
}

Lines TestServer::query(const std::string& sql) {
  const json::value reply = post("/v1/sql", sql);
  Lines lines;
  for (const json::value& row : reply.at("results").as_array().back().at("rows").as_array())
    lines.push_back(line_of(row));
  return sorted(std::move(lines));
}

}  // namespace weir::test
