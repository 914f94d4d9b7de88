// Values as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const exact = new Intl.NumberFormat("en");

/** @param {string} type */
export const isNumeric = (type) => /^[A-Z]*INT$|^DECIMAL|^FLOAT|^DOUBLE/.test(type);
/** @param {string} type */
export const isTemporal = (type) => /^TIMESTAMP|^DATE/.test(type);

/** @param {unknown} value */
export const textOf = (value) =>
  value === null ? "NULL" : typeof value === "object" ? JSON.stringify(value) : String(value);
/** @param {unknown} number */
export const count = (number) => exact.format(Number(number));
/** @param {unknown} number */
export const roughly = (number) => compact.format(Number(number));

/**
 * @param {unknown} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${Number(number) === 1 ? "" : "s"}`;

/** @param {unknown} size */
export function bytes(size) {
  const step = Math.min(4, Math.floor(Math.log2(Math.max(1, Number(size))) / 10));
  return `${Number((Number(size) / 1024 ** step).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

/** @param {number} ms */
export function duration(ms) {
  /** @type {[number, string][]} */
  const units = [
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ];
  const [size, unit] = units.find(([each]) => Math.abs(ms) >= each) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

/**
 * The time of day in UTC, or as much more or less as tells apart times that are `step` ms apart.
 * @param {number} ms
 */
export function clock(ms, step = 1000) {
  const iso = new Date(ms).toISOString();
  if (step >= 86_400_000) return iso.slice(0, 10);
  if (step >= 3 * 3_600_000) return `${iso.slice(5, 10)} ${iso.slice(11, 16)}`;
  return iso.slice(11, step >= 60_000 ? 16 : step >= 1000 ? 19 : 23);
}

/**
 * With its date, in UTC.
 * @param {number} ms
 */
export const moment = (ms) =>
  new Date(ms)
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");

/** @param {string | null} watermark */
export function watermarkText(watermark) {
  if (watermark === null) return "none yet";
  if (watermark.startsWith("9999")) return "input ended";
  return watermark.slice(0, 19).replace("T", " ");
}

/**
 * Round times between two others.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function timeTicks(from, to, most) {
  const seconds = [
    0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 43_200,
  ];
  const least = (to - from) / Math.max(1, most);
  const step =
    seconds.map((each) => each * 1000).find((each) => each >= least) ?? Math.ceil(least / 86_400_000) * 86_400_000;
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) ticks.push(time);
  return { step, ticks };
}
