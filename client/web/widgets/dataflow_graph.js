// A view's operators from its input to its readers, with the rows that flow between them.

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

const edge = () => h("div", { class: "edge" }, h("span"));

/** @param {Row} row */
function operator({ operator, detail, notes, parallelism }) {
  const threads = Number(parallelism);
  return h(
    "div",
    { class: `node ${notes ? "stateful" : ""}` },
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
      const input = catalog.named(view.reads ?? "");
      const readers = catalog.objects.filter((object) => object.reads === view.name);
      const shape = JSON.stringify([rows.map((row) => row.detail), readers.map((reader) => reader.name)]);
      if (shape !== drawn) {
        drawn = shape;
        const nodes = [
          ...(input ? [neighbour(input)] : []),
          ...rows.map(operator),
          ...(readers.length > 0 ? [h("div", { class: "readers" }, readers.map(neighbour))] : []),
        ];
        fill(
          graph,
          rows.length === 0
            ? h("p", { class: "empty" }, "Nothing runs here.")
            : nodes.flatMap((node, index) => (index > 0 ? [edge(), node] : [node])),
        );
      }
      graph.querySelectorAll(".edge").forEach((line, index) => {
        const { rows_out: total } = rows[Math.max(0, index - (input ? 1 : 0))];
        const rate = rates.of(String(index), total);
        line.classList.toggle("flowing", Boolean(rate));
        setText(line.children[0], `${rate === null ? "…" : roughly(rate)} rows/s · ${count(total)} in all`);
      });
      graph
        .querySelectorAll(".state")
        .forEach((tag, index) =>
          setText(tag, Number(rows[index].state_bytes) > 0 ? `${bytes(rows[index].state_bytes)} of state` : ""),
        );
      graph
        .querySelectorAll(".time")
        .forEach((tag, index) =>
          setText(tag, Number(rows[index].time_us) > 0 ? `${duration(rows[index].time_us / 1000)} of work` : ""),
        );
    },
    signal,
  );
  return h("section", { class: "card" }, graph, h("p", { class: "key" }, "Totals are since the server started."));
}
