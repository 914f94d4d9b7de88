-- Each query runs unchanged on Weir and on Flink. Before it stand its name and the types of its columns.

-- filter: BIGINT, BIGINT
SELECT auction, price FROM bids WHERE MOD(auction, 97) = 5;

-- join: STRING, STRING, BIGINT
SELECT p.name, p.city, a.id FROM auctions a JOIN people p ON a.seller = p.id
WHERE a.category = 3 AND p.region IN ('north', 'coast');

-- hottest: TIMESTAMP(3), BIGINT, BIGINT
WITH heat AS (
  SELECT window_start, window_end, auction, COUNT(*) AS n
  FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, auction)
SELECT heat.window_end, auction, n
FROM heat JOIN (SELECT window_start, window_end, MAX(n) AS most FROM heat GROUP BY window_start, window_end) peak
ON heat.window_start = peak.window_start AND heat.window_end = peak.window_end AND n >= most;

-- highest: BIGINT, BIGINT, BIGINT, TIMESTAMP(3)
SELECT auction, bidder, price, ts
FROM bids, (SELECT window_time AS last_moment, MAX(price) AS most
            FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, window_time)
WHERE price = most AND ts > last_moment - INTERVAL '10' SECOND AND ts <= last_moment;

-- window-join: BIGINT, STRING, TIMESTAMP(3)
SELECT joined.id, joined.name, joined.window_start
FROM (SELECT window_start, window_end, id, name FROM TABLE(TUMBLE(TABLE people, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      GROUP BY window_start, window_end, id, name) joined
JOIN (SELECT window_start, window_end, seller FROM TABLE(TUMBLE(TABLE auctions, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      GROUP BY window_start, window_end, seller) sold
ON joined.id = sold.seller AND joined.window_start = sold.window_start AND joined.window_end = sold.window_end;

-- sessions: BIGINT, BIGINT, TIMESTAMP(3), TIMESTAMP(3)
SELECT bidder, COUNT(*) AS n, SESSION_START(ts, INTERVAL '10' SECOND) AS began, SESSION_END(ts, INTERVAL '10' SECOND) AS ended
FROM bids GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);

-- distinct: STRING, STRING, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT
SELECT channel, DATE_FORMAT(ts, 'yyyy-MM-dd') AS on_day, COUNT(*) AS n,
  COUNT(DISTINCT bidder) AS bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price < 1000) AS low_bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price BETWEEN 1000 AND 99999) AS middle_bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price > 99999) AS high_bidders,
  COUNT(DISTINCT auction) AS items,
  COUNT(DISTINCT auction) FILTER (WHERE price < 1000) AS low_items,
  COUNT(DISTINCT auction) FILTER (WHERE price BETWEEN 1000 AND 99999) AS middle_items,
  COUNT(DISTINCT auction) FILTER (WHERE price > 99999) AS high_items
FROM bids GROUP BY channel, DATE_FORMAT(ts, 'yyyy-MM-dd');

-- last-row: BIGINT, BIGINT, BIGINT, STRING, TIMESTAMP(3)
SELECT auction, bidder, price, channel, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction, bidder ORDER BY ts DESC) AS place FROM bids) WHERE place = 1;

-- top-ten: BIGINT, BIGINT, BIGINT, BIGINT
SELECT auction, bidder, price, place
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, bidder) AS place FROM bids) WHERE place <= 10;
