#pragma once

#include <cstdint>
#include <string>

namespace weir::bench {

/// The reference workload: 50,000 clicks a second of event time on 50,000 ads by 400,000 users, up to 2 s out of order.
struct Clicks {
  bool as_csv = false;
  /// Of every hundred, how many are on one ad.
  uint64_t hot_percent = 0;

  static constexpr const char* columns =
      "click_id STRING, ad_id BIGINT, campaign_id BIGINT, user_id BIGINT, country STRING, device STRING, "
      "cost DECIMAL(10,4), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND";

  /// One a line. CSV has a header before the very first.
  std::string text(uint64_t first, uint64_t count) const;
};

/// Similar clicks, as several programs might write them: with optional keys in several orders, escapes, long strings
/// that are not ASCII, a nested object and an array. A few ads have most of the clicks, by Zipf's law.
std::string untidy_clicks(uint64_t first, uint64_t count);

}  // namespace weir::bench
