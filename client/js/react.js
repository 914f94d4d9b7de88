// A hook for React 18 or later.

import { useMemo, useSyncExternalStore } from "react";

/** @typedef {import("./weir.js").LiveTable} LiveTable */
/** @typedef {Pick<LiveTable, "rows" | "columns" | "status" | "error" | "watermark">} LiveRows */

/** @type {LiveRows} */
const NOTHING_YET = { rows: [], columns: [], status: "connecting", error: null, watermark: null };

/**
 * Follows a view or a query while the component is mounted. A target with other contents starts afresh.
 * @param {import("./weir.js").Weir} weir
 * @param {string | import("./weir.js").Target} target
 * @returns {LiveRows}
 */
export function useLiveRows(weir, target) {
  const contents = JSON.stringify(target, (_, value) => (typeof value === "bigint" ? String(value) : value));
  const store = useMemo(() => {
    let latest = NOTHING_YET;
    /** @param {() => void} onChange */
    const subscribe = (onChange) =>
      weir.subscribe(target, ({ rows, columns, status, error, watermark }) => {
        latest = { rows, columns, status, error, watermark };
        onChange();
      }).close;
    return { subscribe, read: () => latest };
  }, [weir, contents]);
  return useSyncExternalStore(store.subscribe, store.read, () => NOTHING_YET);
}
