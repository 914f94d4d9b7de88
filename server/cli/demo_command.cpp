#include <fmt/core.h>

#include <cstdlib>

#include "parser/value/text.h"
#include "server/cli/commands.h"
#include "server/cli/temporary_folder.h"

namespace weir {
namespace {

constexpr const char* demo_script = R"(
CREATE STREAM clicks (
  ad_id INT,
  user_id INT,
  cost DECIMAL(6,2),
  ts TIMESTAMP(3),
  campaign AS CASE ad_id % 4 WHEN 1 THEN 'bikes' WHEN 2 THEN 'coffee' WHEN 3 THEN 'tents' ELSE 'books' END,
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '60', 'retention' = '30 min',
  'fields.ad_id.min' = '1', 'fields.ad_id.max' = '12', 'fields.ad_id.skew' = '0.9',
  'fields.user_id.min' = '1', 'fields.user_id.max' = '400', 'fields.user_id.skew' = '0.3',
  'fields.cost.min' = '0.05', 'fields.cost.max' = '2.50',
  -- Most clicks are prompt, some correct a closed window, and a few come too late.
  'fields.ts.max-past' = '25 s', 'fields.ts.skew' = '1.12'
);

CREATE MATERIALIZED VIEW clicks_by_campaign WITH ('retention' = '30 min') AS
SELECT window_start, campaign, COUNT(*) AS clicks, SUM(cost) AS cost
FROM clicks
GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), campaign
ALLOWED LATENESS INTERVAL '8' SECOND
EMIT CHANGES;

CREATE MATERIALIZED VIEW sliding_spend WITH ('retention' = '30 min') AS
SELECT window_end, campaign, SUM(cost) AS spend
FROM clicks
GROUP BY HOP(ts, INTERVAL '2' SECOND, INTERVAL '20' SECOND), campaign;

CREATE MATERIALIZED VIEW visits WITH ('retention' = '30 min') AS
SELECT window_start, window_end, user_id, SUM(cost) AS spend, COUNT(*) AS clicks
FROM clicks
GROUP BY SESSION(ts, INTERVAL '4' SECOND), user_id;

CREATE MATERIALIZED VIEW spend_by_ad AS
SELECT ad_id, SUM(cost) AS spend FROM clicks GROUP BY ad_id;

CREATE SINK clicks_db FROM clicks_by_campaign WITH ('connector' = 'sqlite', 'path' = {});
)";

}  // namespace

void demo_command(const ServeOptions& given) {
  const TemporaryFolder made("weir-demo");
  const std::string folder = made.path();
  const ServeOptions options{folder + "/data", given.listen, std::nullopt, {".", folder}, given.server, {}};
  const std::string database = quoted_with('\'', folder + "/ads.db");
  serve(options, fmt::format(fmt::runtime(demo_script), database), [&](const std::string& url) {
    const client::Screen screen = client::Screen::of(stdout);
    const std::string flag = given.listen == ServeOptions{}.listen ? "" : " --url " + url;
    client::print(
        fmt::format("\nAd clicks are being generated. Open the dashboard at {}\n\n"
                    "Or, in another terminal:\n  weir watch clicks_by_campaign{}\n  weir shell{}\n\n"
                    "Ctrl-C stops the demo, and removes its data.\n",
                    screen.styled(client::Style::bold, url + '/'), flag, flag));
  });
}

}  // namespace weir
