/**
 * Follows a view or a query while the component is mounted. A target with other contents starts afresh.
 * @param {import("./weir.js").Weir} weir
 * @param {string | import("./weir.js").Target} target
 * @returns {LiveRows}
 */
export function useLiveRows(weir: import("./weir.js").Weir, target: string | import("./weir.js").Target): LiveRows;
export type LiveTable = import("./weir.js").LiveTable;
export type LiveRows = Pick<LiveTable, "rows" | "columns" | "status" | "error" | "watermark">;
