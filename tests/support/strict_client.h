#pragma once

#include <boost/json/value.hpp>

#include "client/connection.h"
#include "tests/support/test_engine.h"

namespace weir::test {

/// Keeps one subscription's table, and throws at the first message that breaks the protocol: an insert of a key that
/// it has, an update or delete of one that it lacks, or any change to a final row other than its expiry.
class StrictClient {
 public:
  /// `target` is `"view":"v"` or `"sql":"…"`.
  StrictClient(const client::Address& address, std::string target, bool rows_expire = false, std::string token = "");

  /// Subscribes again on a new socket, from the last cursor.
  void reconnect(const client::Address& address);

  /// Reads until the table is `expected`, or patience runs out, and returns the table. Its rows are sorted lines that
  /// end in `,final` or `,provisional`.
  Lines read_until(const Lines& expected);

  Lines table() const;
  size_t resets() const { return resets_; }

 private:
  struct Entry {
    std::string line;
    bool is_final = false;
  };

  void take(const boost::json::value& message);
  void take_change(const boost::json::value& change);

  std::string target_;
  bool rows_expire_;
  std::string token_;
  std::unique_ptr<client::WebSocketConnection> socket_;
  std::map<std::string, Entry> rows_;
  std::string cursor_;
  bool is_ready_ = false;
  size_t resets_ = 0;
};

}  // namespace weir::test
