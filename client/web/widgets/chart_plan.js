// Decides what to draw for a result, and arranges its rows for that.

import { count, isNumeric, isTemporal, textOf } from "../format.js";
import { inQueryOrder } from "./data_table.js";

/** @typedef {import("./data_table.js").Rows} Rows */

/**
 * Names of columns, or `NONE`. `isSuggested` says whether it is worth showing unasked.
 * @typedef {{kind: string, x: string, y: string, by: string, keys: string[], isSuggested: boolean}} Plan
 */
/** @typedef {{x: number, y: number, text: string, final: boolean, corrected: boolean}} Point */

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

/**
 * Whether the rows' times are unevenly spaced, as those of events and sessions are.
 * @param {Rows} rows
 * @param {string} x
 */
function isIrregular({ columns, key, entries }, x) {
  const sample = [...entries.values()].slice(-200).map(({ row }) => row);
  const [start, end] = columns
    .filter(({ name, type }) => key.includes(name) && isTemporal(type))
    .map(({ name }) => name);
  const lengths = new Set(end ? sample.map((row) => Date.parse(row[end]) - Date.parse(row[start])) : []);
  if (lengths.size > 1 && Math.min(...lengths) < 23 * 3_600_000) return true;
  const times = [...new Set(sample.map((row) => Date.parse(row[x])))].sort((a, b) => a - b);
  const gaps = new Set(times.slice(1).map((time, index) => time - times[index]));
  return !key.includes(x) || (gaps.size > 1 && new Set(times.map((time) => time % 100)).size > 1);
}

/**
 * The columns that name a row, and those that measure it, as the server has told them apart.
 * @param {Rows} rows
 */
function rolesOf({ columns, key }) {
  const plain = columns.filter(({ type }) => !isTemporal(type));
  const measures = plain.filter(({ name, type }) => isNumeric(type) && !key.includes(name));
  const labels = plain.filter(({ name, type }) => (key.length > 0 ? key.includes(name) : !isNumeric(type)));
  return { labels, measures };
}

/**
 * Plans a chart. Each choice in `chosen` is used if it fits the columns.
 * @param {Rows} rows
 * @param {Partial<Plan>} chosen
 * @returns {Plan}
 */
export function planFor(rows, chosen) {
  const { columns, key, order } = rows;
  /** @type {(name: string | undefined) => string | undefined} */
  const valid = (name) => (name === NONE || columns.some((column) => column.name === name) ? name : undefined);
  const { labels, measures } = rolesOf(rows);
  const ranking = order.length > 0 && order[0].column !== rows.time && !key.includes(String(order[0].column));
  const time = ranking && labels.length > 0 ? null : rows.time;
  const x = valid(chosen.x) ?? time ?? labels[0]?.name ?? NONE;
  const measure =
    measures.find(({ name }) => name === order[0]?.column) ?? (key.length > 0 ? measures[0] : measures.at(-1));
  const y = valid(chosen.y) ?? measure?.name ?? NONE;
  const xType = columns.find((column) => column.name === x)?.type ?? "";
  const usual = x === NONE ? "number" : !isTemporal(xType) ? "bar" : isIrregular(rows, x) ? "points" : "line";
  const kind = KINDS.some(([each]) => each === chosen.kind) ? String(chosen.kind) : usual;
  const keys = labels.filter(({ name }) => name !== x && name !== y).map(({ name }) => name);
  const usualSeries = keys.length > 1 && kind !== "points" ? ALL_KEYS : (keys[0] ?? NONE);
  const isSuggested =
    y !== NONE && (x === NONE ? rows.entries.size <= 1 : x === time || key.length > 0 || order.length > 0);
  return { kind, x, y, keys, isSuggested, by: chosen.by === ALL_KEYS ? ALL_KEYS : (valid(chosen.by) ?? usualSeries) };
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
export function arrange(rows, { kind, x, y, by, keys }) {
  const { columns, corrected, order } = rows;
  const splitters = by === NONE ? [] : by === ALL_KEYS ? keys : [by];
  const xType = columns.find((column) => column.name === x)?.type ?? "";
  const isTime = isTemporal(xType);
  const isScale = isTime || (isNumeric(xType) && kind !== "bar");
  /** @type {Map<string, Map<string, Omit<Point, "x"> & {at: string}>>} */
  const groups = new Map();
  const [bySeries, byPlace] = [new Map(), new Map()];
  const remarks = new Set(rows.leftOut ? [rows.leftOut] : []);
  for (const [key, { row, final }] of order.length > 0 ? inQueryOrder(rows) : rows.entries) {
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
      text: held || y === NONE ? String(Number((value + (held?.y ?? 0)).toPrecision(15))) : textOf(row[y]),
      final: final && (held?.final ?? true),
      corrected: Boolean(corrected?.has(key) || held?.corrected),
    });
    groups.set(name, points);
    bySeries.set(name, (bySeries.get(name) ?? 0) + Math.abs(value));
    byPlace.set(at, (byPlace.get(at) ?? 0) + value);
  }
  const categories = isScale
    ? null
    : order.length > 0
      ? [...byPlace.keys()].slice(0, MOST_BARS)
      : largest(byPlace, MOST_BARS);
  if (groups.size > MOST_SERIES)
    remarks.add(`Only the largest ${MOST_SERIES} of ${count(groups.size)} series are drawn.`);
  if (categories && byPlace.size > MOST_BARS)
    remarks.add(
      `Only the ${order.length > 0 ? "first" : "largest"} ${MOST_BARS} of ${count(byPlace.size)} values of ${x} are drawn.`,
    );
  const placeOf = (/** @type {string} */ at) =>
    categories ? categories.indexOf(at) : isTime ? Date.parse(at) : Number(at);
  const series = largest(bySeries, MOST_SERIES)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((name) => {
      const points = [...(groups.get(name)?.values() ?? [])]
        .map(({ at, ...point }) => ({ ...point, x: placeOf(at) }))
        .filter((point) => (categories ? point.x >= 0 : Number.isFinite(point.x)))
        .sort((a, b) => a.x - b.x);
      if (points.length > MOST_POINTS) remarks.add(`Only the last ${count(MOST_POINTS)} points of a series are drawn.`);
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
  const places = rows.key.includes(x) && isTime ? [...byPlace.keys()].map(placeOf).sort((a, b) => a - b) : [];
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
