// What has gone wrong or been left out, all on one page.

import { h } from "../dom.js";
import { link, objectLink } from "../links.js";
import { poll } from "../server.js";
import { literal } from "../sql_text.js";
import { DataTable, settled } from "../widgets/data_table.js";
import { problems } from "../widgets/problems.js";

/** The columns that lead to the page of the row's object, and to which part of it. */
const TAB_OF_COLUMN = new Map([
  ["view", "rows"],
  ["stream", "rows"],
  ["sink", "sql"],
  ["late_rows", "late"],
  ["rejected", "rejected"],
  ["next_close", "timeline"],
]);

/**
 * @param {string} title
 * @param {string} sql
 * @param {string} empty
 * @param {AbortSignal} signal
 */
export function polledTable(title, sql, empty, signal) {
  const table = new DataTable(title, {
    empty,
    linkOf: (row, column) =>
      TAB_OF_COLUMN.has(column) && row[column] !== null
        ? objectLink(row.view ?? row.stream ?? row.sink, TAB_OF_COLUMN.get(column))
        : undefined,
  });
  poll(sql, ([result]) => table.show(settled(result)), signal, 2000);
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, title)), table.element);
}

/**
 * @param {AbortSignal} signal
 * @param {string} [stream]
 */
export function rejectedRows(signal, stream) {
  const where = stream === undefined ? "" : `WHERE stream = ${literal(stream)}`;
  return polledTable(
    "The latest rejected rows",
    `SELECT * FROM sys.rejected ${where} ORDER BY received_at DESC, line LIMIT 100`,
    "No row has been rejected.",
    signal,
  );
}

/** @type {import("../main.js").Page} */
export function healthPage(root, _, signal) {
  root.append(
    h(
      "div",
      { class: "heading" },
      h("h1", {}, "Health"),
      h("a", { class: "button", href: link("metrics") }, "Prometheus metrics"),
    ),
    problems(signal),
    polledTable(
      "Refused requests",
      "SELECT last_at, request, times, message FROM sys.refusals ORDER BY last_at DESC",
      "No rows have been refused, and no request for want of room, since the server started.",
      signal,
    ),
    polledTable(
      "Views",
      "SELECT name AS view, status, rows_in, late_rows, value_errors, next_close FROM sys.views",
      "There are no materialized views.",
      signal,
    ),
    polledTable(
      "Streams",
      "SELECT name AS stream, status, rows, duplicates, rejected, watermark, lag_bytes FROM sys.streams",
      "There are no streams.",
      signal,
    ),
    polledTable(
      "Sinks",
      "SELECT name AS sink, status, rows_written, lag_rows FROM sys.sinks",
      "There are no sinks.",
      signal,
    ),
    rejectedRows(signal),
    polledTable(
      "The latest checkpoints",
      "SELECT * FROM sys.checkpoints ORDER BY id DESC LIMIT 5",
      "None has been taken since the server started.",
      signal,
    ),
  );
}
