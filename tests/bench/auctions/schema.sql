CREATE TABLE events (
  kind INT,
  person ROW<id BIGINT, name STRING, email STRING, city STRING, region STRING, ts TIMESTAMP(3)>,
  auction ROW<id BIGINT, item STRING, seller BIGINT, category INT, reserve BIGINT, ts TIMESTAMP(3), closes TIMESTAMP(3)>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, ts TIMESTAMP(3)>,
  ts AS COALESCE(bid.ts, auction.ts, person.ts),
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'json');

CREATE VIEW people AS SELECT person.id, person.name, person.city, person.region, ts FROM events WHERE kind = 0;
CREATE VIEW auctions AS SELECT auction.id, auction.item, auction.seller, auction.category, ts FROM events WHERE kind = 1;
CREATE VIEW bids AS SELECT bid.auction, bid.bidder, bid.price, bid.channel, bid.url, ts FROM events WHERE kind = 2;
