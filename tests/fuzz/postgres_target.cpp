#include <condition_variable>
#include <thread>

#include "executor/format/postgres/big_endian.h"
#include "server/postgres/conversation.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test_engine.h"

namespace weir::fuzz {
namespace {

/// A client that has sent all that it will. It cancels what runs for long, as a subscription does.
class RecordedClient final : public postgres::Peer {
 public:
  explicit RecordedClient(std::string_view sent) : sent_(sent) {}

  size_t read(std::span<char> space, std::optional<std::chrono::steady_clock::time_point> /*deadline*/,
              const std::stop_token& /*stop*/) override {
    if (sent_.empty()) throw postgres::PeerIsGone();
    const size_t count = sent_.copy(space.data(), space.size());
    sent_.remove_prefix(count);
    return count;
  }

  size_t write(std::string_view bytes, const std::stop_token& /*stop*/) override {
    received += bytes;
    return bytes.size();
  }

  void set_running(std::stop_source statement, Duration /*limit*/) override {
    timer_ = std::jthread([statement = std::move(statement)](const std::stop_token& ended) mutable {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, ended, std::chrono::milliseconds{200}, [] { return false; });
      if (!ended.stop_requested()) statement.request_stop();
    });
  }

  void cancel_other(postgres::CancelKey /*other*/) override {}

  std::string received;

 private:
  std::string_view sent_;
  std::jthread timer_;
};

/// The first byte says whether the server has tokens. The rest is what the client sends.
void run_postgres(const std::string& input) {
  using namespace std::string_view_literals;
  if (input.empty()) return;
  test::TestEngine weir({.threads = 1, .limits = {.windows_per_row = 100}});
  weir.query(
      "CREATE TABLE t (k INT PRIMARY KEY, s STRING, d DECIMAL(9, 2), ts TIMESTAMP(6), a ARRAY<INT>);"
      "INSERT INTO t (k, s) VALUES (1, 'a'), (2, 'b'), (3, NULL)");
  ServerOptions options;
  if (input[0] == 't') options.tokens = {"owner", "reader", "sender"};
  const Access access(options.tokens, {});
  Allowance in_flight(options.bytes_in_flight);
  Traffic traffic;
  RecordedClient client(std::string_view(input).substr(1));
  postgres::converse(client, {weir.engine(), options, access, in_flight, traffic, {}});

  std::string_view replies = client.received;
  // A lone N declines encryption.
  while (replies.starts_with('N')) replies.remove_prefix(1);
  for (postgres::FieldReader in(replies); !in.rest().empty();) {
    const auto type = in.number<char>();
    const std::string_view body = in.bytes(in.number<uint32_t>() - 4);
    // Only the code's own field counts, because a message can quote the same letters from the client.
    require(type != 'E' || body.find("\0CXX000\0"sv) == std::string_view::npos,
            "this is no internal error: " + std::string(body));
  }
}

std::string sized(const std::string& body, size_t more) {
  std::string bytes;
  postgres::append_number(bytes, static_cast<uint32_t>(body.size() + more));
  return bytes + body;
}

std::vector<std::string> postgres_seeds() {
  using namespace std::string_literals;
  const auto message = [](char type, const std::string& body) { return type + sized(body, 4); };
  const auto query = [&](const std::string& sql) { return message('Q', sql + '\0'); };
  const std::string start = sized("\0\3\0\0user\0u\0options\0-c TimeZone=Asia/Tokyo\0\0"s, 4);
  const std::string sync = message('S', "");
  const std::string binary_values = sized("\0\0\0\7"s, 0) + sized("\0\2\0\0\0\0\0\2\0\1\x13\x88"s, 0) +
                                    sized("\0\2\0\0\0\0\0\0"s, 0) +
                                    sized("\0\0\0\1\0\0\0\0\0\0\0\x17\0\0\0\1\0\0\0\1\0\0\0\4\0\0\0\5"s, 0);
  return {
      "o" + sized("\4\xD2\x16\x2F", 4) + start + query("SELECT * FROM t; SHOW timezone") + message('X', ""),
      "o" + start + message('P', "p\0SELECT * FROM t WHERE k >= $1\0\0\0"s) + message('D', "Sp\0"s) +
          message('B', "c\0p\0\0\0\0\1"s + sized("1", 0) + "\0\1\0\1"s) + message('D', "Pc\0"s) +
          message('E', "c\0\0\0\0\1"s) + message('E', "c\0\0\0\0\1"s) + message('C', "Pc\0"s) + sync,
      "o" + start + query("BEGIN") + message('P', "\0INSERT INTO t (k, d, ts, a) VALUES ($1, $2, $3, $4)\0\0\0"s) +
          message('B', "\0\0\0\1\0\1\0\4"s + binary_values + "\0\0"s) + message('E', "\0\0\0\0\0"s) + sync +
          query("SAVEPOINT a; UPDATE t SET s = 'x'; ROLLBACK TO a; COMMIT"),
      "o" + start + query("COPY t (k, s, a) FROM STDIN") + message('d', "4\ta\\tb\t{1,NULL}\n5\t\\N") +
          message('d', "\t\\N\n") + message('c', "") + query("COPY t TO STDOUT (FORMAT csv, HEADER)"),
      "o" + start + query("COPY (SUBSCRIBE t) TO STDOUT"),
      "t" + start + message('p', "SCRAM-SHA-256\0"s + sized("n,,n=,r=abc", 0)) + message('p', "c=biws,r=abc,p=AAAA"),
      "o" + sized("\4\xD2\x16\x2E\0\0\0\1\0\0\0\2"s, 4)};
}

}  // namespace

Target postgres_target() { return {run_postgres, postgres_seeds}; }

}  // namespace weir::fuzz
