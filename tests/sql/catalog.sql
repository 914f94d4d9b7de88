CREATE STREAM Clicks (ad BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('dedup.key' = 'ad', 'dedup.retention' = '1 d');
CREATE VIEW odd AS SELECT * FROM clicks WHERE ad % 2 = 1;
CREATE MATERIALIZED VIEW total AS SELECT COUNT(*) AS n FROM odd;
CREATE SINK total_db FROM total WITH ('connector' = 'sqlite', 'path' = 'out.db');
SHOW STREAMS;
--> Clicks
SHOW VIEWS;
--> odd
--> total
SHOW SINKS;
--> total_db
SHOW CREATE odd;
--> odd,CREATE VIEW odd AS SELECT * FROM clicks WHERE ad % 2 = 1
DESCRIBE clicks;
--> ad,BIGINT,dedup key
--> ts,TIMESTAMP(3),"event time, watermark ts"

CREATE STREAM clicks (x INT);
--! the stream "Clicks" already exists
CREATE STREAM IF NOT EXISTS clicks (x INT);
INSERT INTO clicks VALUES (1, TIMESTAMP '2025-01-01 00:00:00'), (2, TIMESTAMP '2025-01-01 00:00:00');
SELECT * FROM total;
--> 1
INSERT INTO total VALUES (1);
--! "total" is a view, not a stream

DROP STREAM clicks;
--! the view "odd" reads "Clicks"
--! CASCADE
DROP VIEW clicks;
--! is a stream, not a view
DROP VIEW IF EXISTS nothing;
DROP STREAM clicks CASCADE;
SHOW VIEWS;
SHOW SINKS;
--.

-- A new stream of the same name has none of the old one's rows or keys.
CREATE STREAM clicks (ad BIGINT) WITH ('dedup.key' = 'ad', 'dedup.retention' = '1 d');
INSERT INTO clicks VALUES (1);
SELECT * FROM clicks;
--> 1

-- A syntax error anywhere keeps the whole script from running; another error stops it where it is.
INSERT INTO clicks VALUES (2); SELEC 1;
--! syntax error
INSERT INTO clicks VALUES (3); SELECT nothing FROM clicks; INSERT INTO clicks VALUES (4);
--! no column "nothing"
SELECT * FROM clicks;
--> 1
--> 3
