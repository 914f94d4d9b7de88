// Usage: tally [URL]

#include <weir/subscription.h>

#include <iostream>

int main(int argc, char** argv) try {
  weir::client::Options server;
  if (argc > 1) server.url = argv[1];

  weir::client::Client weir(server);
  weir.query("CREATE STREAM IF NOT EXISTS picks (fruit STRING)");
  weir.send("picks", R"([{"fruit": "pear"}, {"fruit": "pear"}])");

  weir::client::Subscription tally(server, {.sql = "SELECT fruit, COUNT(*) AS n FROM picks GROUP BY fruit"});
  while (const auto event = tally.next(std::chrono::seconds{30})) {
    for (const weir::client::Json& change : event->changes)
      std::cout << change["op"].text << ' ' << change["row"].dump() << '\n';
    // A dashboard would go on, and get every later change.
    if (event->kind == weir::client::Event::Kind::ready) break;
  }
} catch (const weir::client::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
