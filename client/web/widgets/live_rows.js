// A subscription as the widgets want it.

import { throttled } from "../dom.js";
import { weir } from "../server.js";

const FLASH_MS = 1800;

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
    show({ columns: table.columns, entries: table.entries, corrected: new Set(flashes.keys()), isLive: true }, table);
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

/**
 * The recent part of a view or stream: some dozens of its windows, or all of it if its rows have no time.
 * @param {import("../catalog.js").CatalogObject} object
 * @param {Parameters<typeof follow>[1]} show
 * @param {Parameters<typeof follow>[2]} fail
 * @param {AbortSignal} signal
 */
export function followRecent({ name: view, window }, show, fail, signal) {
  const step = Number(window?.step_ms);
  const last = !window ? "1 min" : step > 0 ? `${step * (window.is_session ? 15 : 36)} ms` : undefined;
  follow(
    { view, last },
    show,
    (error, hasBegun) => {
      if (error.code === "invalid" && !hasBegun) follow({ view }, show, fail, signal);
      else fail(error, hasBegun);
    },
    signal,
  );
}
