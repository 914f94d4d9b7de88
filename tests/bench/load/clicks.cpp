#include "tests/bench/load/clicks.h"

#include <fmt/core.h>

#include "executor/column/byte_codec.h"
#include "parser/value/timestamp_text.h"

namespace weir::bench {

std::string Clicks::text(uint64_t first, uint64_t count) const {
  static constexpr std::array countries{"US", "DE", "BR", "IN", "JP", "FR", "GB", "NG"};
  static constexpr std::array devices{"phone", "desktop", "tablet"};
  constexpr uint64_t start_millis = 1'767'225'602'000;
  const char* form =
      as_csv
          ? "c{:012},{},{},{},{},{},{}.{:04},{}\n"
          : R"({{"click_id":"c{:012}","ad_id":{},"campaign_id":{},"user_id":{},"country":"{}","device":"{}","cost":{}.{:04},"ts":"{}"}})"
            "\n";
  std::string out = as_csv && first == 0 ? "click_id,ad_id,campaign_id,user_id,country,device,cost,ts\n" : "";
  std::string time;
  for (uint64_t i = first; i < first + count; ++i) {
    const auto draw = [i](uint64_t purpose, uint64_t limit) { return hash_bytes(sortable(8 * i + purpose)) % limit; };
    const uint64_t ad = draw(0, 100) < hot_percent ? 0 : draw(1, 50'000);
    const uint64_t cost = 1 + draw(5, 30'000);
    time.clear();
    append_sql_timestamp(time, LocalTime{std::chrono::milliseconds{start_millis + i / 50 - draw(6, 2000)}}, 3);
    fmt::format_to(std::back_inserter(out), fmt::runtime(form), i, ad, ad / 50, draw(2, 400'000),
                   countries.at(draw(3, 8)), devices.at(draw(4, 3)), cost / 10'000, cost % 10'000, time);
  }
  return out;
}

}  // namespace weir::bench
