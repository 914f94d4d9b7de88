// A view's operators from its inputs to its readers, with the rows that flow between them.

import { catalog } from "../catalog.js";
import { fill, h, setText } from "../dom.js";
import { bytes, count, duration, roughly } from "../format.js";
import { objectLink } from "../links.js";
import { Rates, poll } from "../server.js";
import { literal } from "../sql_text.js";

/** @typedef {import("../../js/weir.js").Row} Row */

/** @param {import("../catalog.js").CatalogObject} object */
const neighbour = ({ name, kind, connector }) =>
  h(
    "a",
    { class: "node neighbour", href: objectLink(name) },
    h("small", {}, connector ? `${connector} ${kind}` : kind),
    h("strong", {}, name),
  );

/** @param {Row} source */
const edge = (source) => h("div", { class: "edge", "data-position": source.position }, h("span"));

/** @param {Row} row */
function operator({ position, operator, detail, notes, parallelism }) {
  const threads = Number(parallelism);
  return h(
    "div",
    { class: `node ${notes ? "stateful" : ""}`, "data-position": position },
    h(
      "header",
      {},
      h("strong", {}, operator),
      h("span", { class: "tag" }, `${threads} thread${threads === 1 ? "" : "s"}`),
      h("span", { class: "tag state" }),
      h("span", { class: "tag time" }),
    ),
    h("code", {}, detail.replace(/ ?parallelism=\d+$/, "")),
    notes &&
      h(
        "ul",
        {},
        notes.split("\n").map((/** @type {string} */ note) => h("li", {}, note)),
      ),
  );
}

/**
 * Draws an operator below its inputs. An operator that several others read is drawn in full only once.
 * @param {Row} row
 * @param {Row[]} rows
 * @param {Set<Row>} drawn
 * @returns {HTMLElement[]}
 */
function branch(row, rows, drawn) {
  if (drawn.has(row))
    return [h("div", { class: "node neighbour" }, h("small", {}, "the same"), h("strong", {}, row.operator))];
  drawn.add(row);
  const scanned = row.reads
    ? undefined
    : catalog.named(/^(?:stream|view|late rows of) (.*) columns=/.exec(row.detail)?.[1] ?? "");
  const sources = String(row.reads)
    .split(", ")
    .flatMap((position) => rows.filter((each) => String(each.position) === position));
  const inputs = sources.map((source) => [...branch(source, rows, drawn), edge(source)]);
  return [
    ...(scanned ? [neighbour(scanned), edge(row)] : []),
    ...(inputs.length > 1
      ? [
          h(
            "div",
            { class: "branches" },
            inputs.map((nodes) => h("div", {}, nodes)),
          ),
        ]
      : inputs.flat()),
    operator(row),
  ];
}

/**
 * @param {import("../catalog.js").CatalogObject} view
 * @param {AbortSignal} signal
 */
export function dataflowGraph(view, signal) {
  const graph = h("div", { class: "flow" });
  const rates = new Rates();
  let drawn = "";
  poll(
    `SELECT * FROM sys.operators WHERE view = ${literal(view.name)} ORDER BY position`,
    ([{ rows }]) => {
      const readers = catalog.objects.filter((object) => object.reads === view.name);
      const shape = JSON.stringify([rows.map((row) => row.detail), readers.map((reader) => reader.name)]);
      if (shape !== drawn) {
        drawn = shape;
        const output = rows.at(-1);
        const below =
          output && readers.length > 0 ? [edge(output), h("div", { class: "readers" }, readers.map(neighbour))] : [];
        fill(
          graph,
          output ? [...branch(output, rows, new Set()), ...below] : h("p", { class: "empty" }, "Nothing runs here."),
        );
      }
      for (const { position, rows_out: total, state_bytes: state, time_us: time } of rows) {
        const parts = (/** @type {string} */ rest) => graph.querySelectorAll(`[data-position="${position}"]${rest}`);
        const rate = rates.of(String(position), total);
        for (const line of parts(".edge")) {
          line.classList.toggle("flowing", Boolean(rate));
          setText(line.children[0], `${rate === null ? "…" : roughly(rate)} rows/s · ${count(total)} in all`);
        }
        for (const tag of parts(" .state")) setText(tag, Number(state) > 0 ? `${bytes(state)} of state` : "");
        for (const tag of parts(" .time")) setText(tag, Number(time) > 0 ? `${duration(time / 1000)} of work` : "");
      }
    },
    signal,
  );
  return h("section", { class: "card" }, graph, h("p", { class: "key" }, "Totals are since the server started."));
}
