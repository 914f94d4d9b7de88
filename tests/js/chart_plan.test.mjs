import assert from "node:assert/strict";
import { test } from "node:test";

import { arrange, planFor } from "../../client/web/widgets/chart_plan.js";

/** `heading` is such as "k STRING KEY, n BIGINT". A first column that is a time and in the key is the time of the rows. */
function drawn(heading, ...lines) {
  const columns = heading.split(", ").map((column) => ({ name: column.split(" ")[0], type: column.split(" ")[1] }));
  const entries = new Map(
    lines.map((values, key) => [
      String(key),
      { final: true, row: Object.fromEntries(columns.map(({ name }, index) => [name, values[index]])) },
    ]),
  );
  const key = [...heading.matchAll(/(\w+) \w+ KEY/g)].map((match) => match[1]);
  const rows = { columns, entries, key, time: /^(\w+) TIMESTAMP KEY/.exec(heading)?.[1] ?? null, order: [] };
  const plan = planFor(rows, {});
  const { series, categories, widestGap } = arrange(rows, plan);
  return {
    ...plan,
    categories,
    widestGap,
    series: Object.fromEntries(series.map(({ name, points }) => [name, points.map(({ y }) => y)])),
  };
}

const at = (minute) => new Date(minute * 60_000).toISOString();

test("each combination of keys is a series, also of those that are numbers", () => {
  const chart = drawn(
    "window_start TIMESTAMP KEY, region STRING KEY, status INT KEY, ms DOUBLE",
    [at(0), "eu", 200, 10],
    [at(0), "eu", 500, 30],
    [at(1), "eu", 200, 5],
    [at(9), "eu", 200, 6],
  );
  assert.deepEqual(
    [chart.kind, chart.series, chart.widestGap],
    ["line", { "eu · 200": [10, 5, 6], "eu · 500": [30] }, 90_000],
  );
});

test("keys are bars, and NULL is not its spelling", () => {
  const chart = drawn("k STRING KEY, n BIGINT", [null, "3"], ["NULL", "2"], ["", "1"]);
  assert.deepEqual([chart.kind, chart.categories, chart.series], ["bar", ["NULL", "'NULL'", "''"], { n: [3, 2, 1] }]);
});

test("one row is numbers, and sessions are points", () => {
  assert.equal(drawn("n BIGINT, latest TIMESTAMP", ["1", at(0)]).kind, "number");
  assert.equal(
    drawn("window_start TIMESTAMP KEY, window_end TIMESTAMP KEY, n BIGINT", [at(0), at(1), "1"], [at(5), at(7), "2"])
      .kind,
    "points",
  );
});
