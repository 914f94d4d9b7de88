-- The stream's zone parses, the view's cuts windows, and the reader's prints.
SET 'table.local-time-zone' = 'Europe/Berlin';
CREATE STREAM e (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW days AS SELECT window_start, window_end, COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' DAY) EMIT CHANGES;
SET 'table.local-time-zone' = 'UTC';
INSERT INTO e VALUES ('2025-03-30 00:00:00'), ('2025-03-30 23:59:59'), ('2025-10-26T02:30:00+02:00'), ('2025-10-26T02:30:00+01:00');
--.
-- A day of 23 hours, and one of 25.
SELECT * FROM days;
--> 2025-03-29T23:00:00.000Z,2025-03-30T22:00:00.000Z,2
--> 2025-10-25T22:00:00.000Z,2025-10-26T23:00:00.000Z,2

-- Hours keep their length, so the repeated one is two windows.
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end FROM e WHERE ts > TIMESTAMP '2025-10-01 00:00:00' GROUP BY TUMBLE(ts, INTERVAL '1' HOUR);
--> 2025-10-26T02:00:00.000+02:00,2025-10-26T02:00:00.000+01:00
--> 2025-10-26T02:00:00.000+01:00,2025-10-26T03:00:00.000+01:00
SELECT window_start, window_end, COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '3' MONTH);
--> 2025-01-01T00:00:00.000+01:00,2025-04-01T00:00:00.000+02:00,2
--> 2025-10-01T00:00:00.000+02:00,2026-01-01T00:00:00.000+01:00,2
SELECT window_start, COUNT(*) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' YEAR);
--> 2025-01-01T00:00:00.000+01:00,4

-- Hours start on the local hour where the offset is not a whole one.
SET 'table.local-time-zone' = 'Asia/Kolkata';
SELECT window_start FROM e GROUP BY TUMBLE(ts, INTERVAL '1' HOUR) ORDER BY 1 LIMIT 1;
--> 2025-03-30T04:00:00.000+05:30

-- They do so all year where daylight saving is half an hour. The window that holds a change is shorter or longer.
SET 'table.local-time-zone' = 'Australia/Lord_Howe';
SELECT window_start, window_end FROM (VALUES (TIMESTAMP '2025-01-10 12:10:00'), (TIMESTAMP '2025-07-10 12:10:00'),
  (TIMESTAMP '2025-10-05 02:40:00')) AS t (ts) GROUP BY TUMBLE(ts, INTERVAL '1' HOUR) ORDER BY 1;
--> 2025-01-10T12:00:00.000+11:00,2025-01-10T13:00:00.000+11:00
--> 2025-07-10T12:00:00.000+10:30,2025-07-10T13:00:00.000+10:30
--> 2025-10-05T02:30:00.000+11:00,2025-10-05T03:00:00.000+11:00

-- The first half hour of each day.
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end FROM (VALUES (TIMESTAMP '2025-01-10 00:10:00'), (TIMESTAMP '2025-07-10 00:10:00')) AS t (ts)
GROUP BY HOP(ts, INTERVAL '1' DAY, INTERVAL '30' MINUTE) ORDER BY 1;
--> 2025-01-10T00:00:00.000+01:00,2025-01-10T00:30:00.000+01:00
--> 2025-07-10T00:00:00.000+02:00,2025-07-10T00:30:00.000+02:00
