// Queries to start from, written for the streams that this server has.

import { catalog } from "../catalog.js";
import { isNumeric, isTemporal } from "../format.js";
import { asSql } from "../widgets/editor.js";

const FIRST_STREAM = `-- A stream of made-up readings, some of them out of order.
CREATE STREAM IF NOT EXISTS readings (
  sensor_id INT, watts INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '20', 'retention' = '1 h',
  'fields.sensor_id.min' = '1', 'fields.sensor_id.max' = '3',
  'fields.watts.min' = '0', 'fields.watts.max' = '900', 'fields.ts.max-past' = '2 s'
);

CREATE MATERIALIZED VIEW IF NOT EXISTS power AS
SELECT window_start, sensor_id, MAX(watts) AS peak FROM readings
GROUP BY TUMBLE(ts, INTERVAL '2' SECOND), sensor_id
ALLOWED LATENESS INTERVAL '5' SECOND EMIT CHANGES;

SELECT * FROM power`;

/** @returns {{title: string, sql: string}[]} */
export function examples() {
  const first = { title: "Make a stream and a view", sql: FIRST_STREAM };
  const stream = catalog.objects.find(
    ({ kind, columns, status }) =>
      kind === "stream" && status.watermark !== null && columns.some(({ type }) => isTemporal(type)),
  );
  if (!stream) return [first];
  const column = (/** @type {(column: {name: string, type: string}) => boolean} */ fits) =>
    stream.columns.filter(fits).map(({ name }) => asSql(name))[0];
  const time = column(({ type }) => isTemporal(type));
  const key =
    column(({ name, type }) => type === "STRING" && !name.endsWith("id")) ?? column(({ type }) => !isTemporal(type));
  const amount = column(({ name, type }) => isNumeric(type) && !name.endsWith("id"));
  const [from, keys] = [`FROM ${asSql(stream.name)}`, key ? `, ${key}` : ""];
  const measure = amount ? `SUM(${amount}) AS total` : "COUNT(*) AS n";
  return [
    {
      title: "Tumbling windows",
      sql: `SELECT window_start${keys}, COUNT(*) AS n\n${from}\nGROUP BY TUMBLE(${time}, INTERVAL '5' SECOND)${keys}\nALLOWED LATENESS INTERVAL '10' SECOND\nEMIT CHANGES`,
    },
    {
      title: "Sliding windows",
      sql: `SELECT window_end, ${measure}\n${from}\nGROUP BY HOP(${time}, INTERVAL '1' SECOND, INTERVAL '10' SECOND)`,
    },
    {
      title: "Running totals",
      sql: `SELECT ${key ? `${key}, ` : ""}${measure}\n${from}${key ? `\nGROUP BY ${key}` : ""}`,
    },
    first,
  ];
}
