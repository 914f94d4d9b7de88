// Rows as a file for a spreadsheet.

import { h } from "../dom.js";
import { isNumeric, textOf } from "../format.js";

/**
 * Text that a spreadsheet would run as a formula gets an apostrophe before it.
 * @param {unknown} value
 */
function field(value, isNumber = false) {
  if (value === null) return "";
  const text = textOf(value);
  if (isNumber && Number.isFinite(Number(text))) return text;
  const harmless = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]|^\s*$/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}

/**
 * @param {string} name
 * @param {import("../../js/weir.js").Column[]} columns
 * @param {import("../../js/weir.js").Row[]} rows
 */
export function downloadCsv(name, columns, rows) {
  const lines = [
    columns.map((column) => field(column.name)),
    ...rows.map((row) => columns.map((column) => field(row[column.name], isNumeric(column.type)))),
  ];
  const href = URL.createObjectURL(
    new Blob(["\uFEFF", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" }),
  );
  h("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
