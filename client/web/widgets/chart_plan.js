// Decides what to draw for a result, and arranges its rows for that.

import { isNumeric, isTemporal, textOf } from "../format.js";

/** @typedef {import("./data_table.js").Rows} Rows */

/**
 * Names of columns, or `NONE`.
 * @typedef {{kind: string, x: string, y: string, by: string, keys: string[]}} Plan
 */
/** @typedef {{x: number, y: number, final: boolean, corrected: boolean}} Point */

/** For `y`, it counts the rows. */
export const NONE = "-";
/** For `by`, a series for each combination of `keys`. */
export const ALL_KEYS = "*";
export const KINDS = /** @type {[string, string][]} */ ([
  ["line", "Lines"],
  ["bar", "Bars"],
  ["points", "Points"],
  ["number", "Numbers"],
]);
export const MOST_SERIES = 8;
const MOST_BARS = 30;
const MOST_POINTS = 2000;

/** @param {import("../../js/weir.js").Column} column */
const isMeasure = ({ name, type }) => isNumeric(type) && !/(^|_)(id|key|ID)$|[a-z]Id$|^window_number$/.test(name);

/**
 * Whether the rows are events or sessions, which keep no beat.
 * @param {Rows} rows
 * @param {string} x
 */
function isIrregular({ entries }, x) {
  const sample = [...entries.values()].slice(-200).map(({ row }) => row);
  const lengths = new Set(sample.map((row) => Date.parse(row.window_end) - Date.parse(row.window_start)));
  if (lengths.size > 1 && Math.min(...lengths) < 23 * 3_600_000) return true;
  const times = [...new Set(sample.map((row) => Date.parse(row[x])))].sort((a, b) => a - b);
  const gaps = new Set(times.slice(1).map((time, index) => time - times[index]));
  return times.some((time) => time % 100 !== 0) && (gaps.size > 1 || times.length < 3) && !x.endsWith("window_time");
}

/**
 * Sorts the columns into the time, the keys and the values.
 * @param {Rows} rows
 */
function rolesOf({ columns, entries }) {
  const time =
    columns.find(({ name }) => /^window_(start|end|time|number)$/.test(name)) ??
    columns.find(({ type }) => type.startsWith("TIMESTAMP")) ??
    columns.find(({ type }) => isTemporal(type));
  const measures = columns.filter(isMeasure);
  const labels = columns.filter((column) => column !== time && !isMeasure(column) && !isTemporal(column.type));
  const sample = [...entries.values()].slice(-1000);
  const tellRowsApart = () =>
    new Set(sample.map(({ row }) => JSON.stringify([time, ...labels].map((column) => column && row[column.name]))))
      .size === sample.length;
  // In `SELECT status, COUNT(*) … GROUP BY status`, the first number is a key.
  while (measures.length > 1 && /INT$/.test(measures[0].type) && !tellRowsApart())
    labels.push(...measures.splice(0, 1));
  return { time, labels, measures };
}

/**
 * What the user has `chosen` holds as far as it fits the columns.
 * @param {Rows} rows
 * @param {Partial<Plan>} chosen
 * @returns {Plan}
 */
export function planFor(rows, chosen) {
  const { columns } = rows;
  /** @type {(name: string | undefined) => string | undefined} */
  const valid = (name) => (name === NONE || columns.some((column) => column.name === name) ? name : undefined);
  const { time, labels, measures } = rolesOf(rows);
  const isSummary = rows.entries.size === 1 && labels.length === 0 && !time?.name.startsWith("window_");
  const x = valid(chosen.x) ?? (isSummary ? NONE : (time?.name ?? labels[0]?.name ?? NONE));
  const y = valid(chosen.y) ?? measures[0]?.name ?? NONE;
  const xType = columns.find((column) => column.name === x)?.type ?? "";
  const usual =
    x === NONE
      ? "number"
      : isTemporal(xType) && isIrregular(rows, x)
        ? "points"
        : isTemporal(xType) || x === time?.name
          ? "line"
          : "bar";
  const kind = KINDS.some(([each]) => each === chosen.kind) ? String(chosen.kind) : usual;
  const keys = labels
    .filter(({ name, type }) => name !== x && name !== y && (kind !== "points" || !isNumeric(type)))
    .map(({ name }) => name);
  const usualSeries = keys.length > 1 && kind !== "points" ? ALL_KEYS : (keys[0] ?? NONE);
  return { kind, x, y, keys, by: chosen.by === ALL_KEYS ? ALL_KEYS : (valid(chosen.by) ?? usualSeries) };
}

/** @param {unknown} value Text that could be taken for NULL, or for nothing, is quoted. */
const labelOf = (value) => (typeof value === "string" && /^(NULL|\s*)$/.test(value) ? `'${value}'` : textOf(value));

/**
 * @template Key
 * @param {Map<Key, number>} totals
 * @param {number} most
 */
const largest = (totals, most) =>
  [...totals]
    .sort((a, b) => b[1] - a[1])
    .slice(0, most)
    .map(([key]) => key);

/**
 * Where `categories` is set, a point's `x` is an index into it. `remarks` tell what is not shown as it is.
 * @param {Rows} rows
 * @param {Plan} plan
 */
export function arrange({ columns, entries, corrected }, { kind, x, y, by, keys }) {
  const splitters = by === NONE ? [] : by === ALL_KEYS ? keys : [by];
  const xType = columns.find((column) => column.name === x)?.type ?? "";
  const isTime = isTemporal(xType);
  const isScale = isTime || (isNumeric(xType) && kind !== "bar");
  /** @type {Map<string, Map<string, Omit<Point, "x"> & {at: string}>>} */
  const groups = new Map();
  const [bySeries, byPlace] = [new Map(), new Map()];
  const remarks = new Set();
  for (const [key, { row, final }] of entries) {
    const value = y === NONE ? 1 : Number(row[y] ?? NaN);
    if (!Number.isFinite(value) || (isScale && row[x] === null)) {
      remarks.add("NULL and infinite values are left out.");
      continue;
    }
    const name = splitters.map((column) => labelOf(row[column])).join(" · ") || (y === NONE ? "rows" : y);
    const at = x === NONE ? "all" : labelOf(row[x]);
    const points = groups.get(name) ?? new Map();
    const place = kind === "points" ? key : at;
    const held = points.get(place);
    if (held && y !== NONE) remarks.add(`Rows at the same ${x} are added up.`);
    points.set(place, {
      at,
      y: value + (held?.y ?? 0),
      final: final && (held?.final ?? true),
      corrected: Boolean(corrected?.has(key) || held?.corrected),
    });
    groups.set(name, points);
    bySeries.set(name, (bySeries.get(name) ?? 0) + Math.abs(value));
    byPlace.set(at, (byPlace.get(at) ?? 0) + value);
  }
  const categories = isScale ? null : largest(byPlace, MOST_BARS);
  if (groups.size > MOST_SERIES)
    remarks.add(`The largest ${MOST_SERIES} of ${groups.size} by ${splitters.join(" and ")}.`);
  if (categories && byPlace.size > MOST_BARS) remarks.add(`The largest ${MOST_BARS} of ${byPlace.size} by ${x}.`);
  const placeOf = (/** @type {string} */ at) =>
    categories ? categories.indexOf(at) : isTime ? Date.parse(at) : Number(at);
  const series = largest(bySeries, MOST_SERIES)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((name) => {
      const points = [...(groups.get(name)?.values() ?? [])]
        .map(({ at, ...point }) => ({ ...point, x: placeOf(at) }))
        .filter((point) => (categories ? point.x >= 0 : Number.isFinite(point.x)))
        .sort((a, b) => a.x - b.x);
      if (points.length > MOST_POINTS) remarks.add(`The last ${MOST_POINTS} points.`);
      return { name: String(name), points: points.slice(-MOST_POINTS) };
    });
  // A timestamp carries the offset of the zone that the query asked for.
  const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)$/.exec(isTime ? ([...byPlace.keys()].at(-1) ?? "") : "") ?? [
    "",
    "+",
    "0",
    "0",
  ];
  // A line is broken where a window is missing.
  const places = x.startsWith("window_") && isScale ? [...byPlace.keys()].map(placeOf).sort((a, b) => a - b) : [];
  const widestGap =
    1.5 *
    places.reduce((least, place, index) => (index > 0 ? Math.min(least, place - places[index - 1]) : least), Infinity);
  return {
    series,
    categories,
    widestGap,
    isTime,
    offsetMs: Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000,
    remarks: [...remarks].join(" "),
  };
}
