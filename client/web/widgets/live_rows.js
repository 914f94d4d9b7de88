// Follows a subscription, and gives its rows to a widget at a limited pace.

import { throttled } from "../dom.js";
import { count, duration } from "../format.js";
import { weir } from "../server.js";

const FLASH_MS = 1800;
const TAIL_ROWS = 1000;

/**
 * Calls `show` at a pace that a page can keep up with, and `fail` if the subscription ends.
 * @param {import("../../js/weir.js").Target} target
 * @param {(rows: import("./data_table.js").Rows, table: import("../../js/weir.js").LiveTable) => void} show
 * @param {(error: import("../../js/weir.js").WeirError, hasBegun: boolean) => void} fail
 * @param {AbortSignal} signal
 */
export function follow(target, show, fail, signal) {
  /** @type {Map<string, number>} */
  const flashes = new Map();
  const draw = throttled(() => {
    for (const [key, until] of flashes) if (until < performance.now()) flashes.delete(key);
    if (table.columns.length === 0 || table.error) return;
    const { columns, key, time, order, entries } = table;
    show({ columns, key, time, order, entries, corrected: new Set(flashes.keys()), isLive: true }, table);
    if (flashes.size > 0) draw();
  }, signal);
  const table = weir.subscribe({ maxRows: 100_000, ...target }, (_, changes) => {
    for (const { key, correction } of changes) if (correction) flashes.set(key, performance.now() + FLASH_MS);
    if (table.error) fail(table.error, table.columns.length > 0);
    draw();
  });
  signal.addEventListener("abort", table.close);
  addEventListener("weir-theme", draw, { signal });
}

/** @type {typeof follow} Works like `follow`, but shows only the last rows if there are too many. */
export function followTail(target, show, fail, signal) {
  const leftOut = `There are too many rows to show, so these are the last ${count(TAIL_ROWS)}.`;
  /** @type {typeof show} A tail's rows are never final, because newer ones push them out. They are shown as final. */
  const showTail = (rows, table) => {
    const entries = new Map([...rows.entries].map(([key, entry]) => [key, { ...entry, final: true }]));
    show({ ...rows, entries, leftOut }, table);
  };
  follow(
    target,
    show,
    (error, hasBegun) => {
      if (error.code === "limit_exceeded")
        follow({ ...target, last: undefined, tail: TAIL_ROWS }, showTail, fail, signal);
      else fail(error, hasBegun);
    },
    signal,
  );
}

/**
 * The recent part of a view or stream: some dozens of its windows, or all of it if its rows have no time.
 * @param {import("../catalog.js").CatalogObject} object
 * @param {Parameters<typeof follow>[1]} show
 * @param {Parameters<typeof follow>[2]} fail
 * @param {AbortSignal} signal
 */
export function followRecent({ name: view, window }, show, fail, signal, following = follow) {
  const lastMs = window ? Number(window.step_ms) * (window.is_session ? 15 : 36) : 60_000;
  if (!(lastMs > 0)) return following({ view }, show, fail, signal);
  const leftOut = `Only the last ${duration(lastMs)} is shown.`;
  following(
    { view, last: `${lastMs} ms` },
    (rows, table) => show({ leftOut, ...rows }, table),
    (error, hasBegun) => {
      if (error.code === "invalid" && !hasBegun) following({ view }, show, fail, signal);
      else fail(error, hasBegun);
    },
    signal,
  );
}
