#include "tests/bench/load/clicks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "executor/column/byte_codec.h"
#include "parser/value/timestamp_text.h"

namespace weir::bench {

namespace {

constexpr std::array countries{"US", "DE", "BR", "IN", "JP", "FR", "GB", "NG"};
constexpr std::array devices{"phone", "desktop", "tablet"};
constexpr uint64_t start_millis = 1'767'225'602'000;

std::string untidy_click(uint64_t i) {
  static constexpr std::array cities{"São Paulo", "München", "東京", "Lagos", "Saint-Étienne", R"(Z\u00fcrich)"};
  static constexpr std::array words{"sale",  "Größe",  "summer",  R"(\"new\")", "скидка",
                                    "shoes", "新商品", R"(a\/b)", "offer",      "café"};
  uint64_t purpose = 0;
  const auto draw = [&](uint64_t limit) { return hash_bytes(sortable(64 * i + purpose++)) % limit; };
  const auto ad = static_cast<uint64_t>(std::pow(50'000.0, static_cast<double>(draw(1'000'000)) / 1e6));
  std::string title = words.at(draw(words.size()));
  for (uint64_t more = draw(20); more > 0; --more) title.append(" ").append(words.at(draw(words.size())));
  const LocalTime time{std::chrono::milliseconds{start_millis + i / 50 - draw(2000)}};
  std::string time_text;
  append_sql_timestamp(time_text, time, 3);
  const char* const country = countries.at(draw(countries.size()));
  std::vector<std::string> members{
      fmt::format(R"("click_id":"{:016x}")", draw(UINT64_MAX)),
      fmt::format(R"("ad_id":{})", ad),
      fmt::format(R"("campaign_id":{})", draw(20) == 0 ? "null" : std::to_string(ad / 50)),
      fmt::format(R"("user_id":{})", draw(400'000)),
      fmt::format(R"("geo":{{"country":"{}","city":"{}"}})", country, cities.at(draw(cities.size()))),
      fmt::format(R"("title":"{}")", title),
      fmt::format(R"("cost":{})", static_cast<double>(1 + draw(30'000)) / 10'000),
      fmt::format(R"("ts":"{}")", time_text)};
  if (draw(10) > 0)
    members.insert(members.begin() + 4, fmt::format(R"("device":"{}")", devices.at(draw(devices.size()))));
  if (draw(2) == 0) members.push_back(fmt::format(R"("referrer":"https:\/\/example.com\/{}")", draw(100'000)));
  if (draw(4) == 0) members.push_back(fmt::format(R"("tags":["t{}",{},true])", draw(100), ad));
  // One writer in ten keeps no order at all, and one sorts its keys.
  const uint64_t writer = draw(10);
  for (size_t left = members.size(); writer == 0 && left > 1; --left) std::swap(members[left - 1], members[draw(left)]);
  if (writer == 1) std::ranges::sort(members);
  return fmt::format("{{{}}}\n", fmt::join(members, writer == 2 ? ", " : ","));
}

}  // namespace

std::string untidy_clicks(uint64_t first, uint64_t count) {
  std::string out;
  for (uint64_t i = first; i < first + count; ++i) out += untidy_click(i);
  return out;
}

std::string Clicks::text(uint64_t first, uint64_t count) const {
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
