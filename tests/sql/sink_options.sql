-- Options that are wrong whatever the service would say.
CREATE STREAM s (k STRING, v INT);
CREATE MATERIALIZED VIEW totals AS SELECT k, SUM(v) AS total FROM s GROUP BY k;
CREATE SINK out FROM totals WITH ('connector' = 'filesystem', 'path' = 'out');
--! only appends, but these rows can change
CREATE SINK out FROM totals WITH ('connector' = 'kafka', 'topic' = 't');
--! only appends, but these rows can change
CREATE SINK out FROM s WITH ('connector' = 'upsert-kafka', 'topic' = 't');
--! needs rows that show their key
CREATE SINK out FROM s WITH ('connector' = 'kafka', 'topic' = 't', 'key.fields' = 'kk');
--! no column "kk"
CREATE SINK out FROM s WITH ('connector' = 'kafka', 'topic' = 't');
--! 'properties.bootstrap.servers' is required
CREATE SINK out FROM s WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'raw');
--! holds one column
CREATE SINK out FROM s WITH ('connector' = 'filesystem', 'path' = '-');
--! cannot write to standard output
CREATE SINK out FROM totals WITH ('connector' = 'redis', 'url' = 'localhost:6379');
--! 'url' must be like redis://
CREATE SINK out FROM totals WITH ('connector' = 'clickhouse', 'url' = 'http://127.0.0.1:1', 'table-name' = 'ads.totals');
--! name its database with 'database'
CREATE SINK out FROM totals WITH ('connector' = 'webhook', 'url' = 'file:///etc/hosts');
--! 'url' must be like https://
CREATE SINK out FROM totals WITH ('connector' = 'webhook', 'url' = 'http://127.0.0.1:1', 'headers.X' = 'a
b');
--! no control characters
CREATE SINK out FROM totals WITH ('connector' = 'webhook', 'url' = 'http://127.0.0.1:1/${WEIR_TOKEN}');
--! own tokens cannot be used
CREATE SAVEPOINT 'gs://bucket/a';
--! anywhere but in a local folder or at s3://
