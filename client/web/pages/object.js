// The page of one stream, view or sink.

import { catalog, isTroubled, outlineOf } from "../catalog.js";
import { fill, h, setText } from "../dom.js";
import { bytes, count, roughly, watermarkText } from "../format.js";
import { link, objectLink } from "../links.js";
import { weir } from "../server.js";
import { literal, quoted } from "../sql_text.js";
import { dataflowGraph } from "../widgets/dataflow_graph.js";
import { asSql, showSql } from "../widgets/editor.js";
import { followRecent, followTail } from "../widgets/live_rows.js";
import { ResultPanel } from "../widgets/result_panel.js";
import { Stats } from "../widgets/stats.js";
import { timeline } from "../widgets/timeline.js";
import { polledTable, rejectedRows } from "./health.js";

/** @typedef {import("../catalog.js").CatalogObject} CatalogObject */
/** @typedef {(object: CatalogObject, signal: AbortSignal) => HTMLElement} Tab */

/**
 * @param {string} name
 * @param {(...listeners: [ResultPanel["showLive"], (error: Error) => void]) => void} subscribe
 * @param {AbortSignal} signal
 * @param {ConstructorParameters<typeof ResultPanel>[2]} options
 */
function liveRows(name, subscribe, signal, options) {
  const panel = new ResultPanel(name, signal, options);
  const element = h("div", { class: "stack" }, panel.element);
  subscribe(
    (rows, table) => panel.showLive(rows, table),
    (error) => {
      panel.stop();
      element.prepend(
        h("p", { class: "notice", role: "alert" }, error.message.split(/ \(line \d+, column \d+\)\n/)[0]),
      );
    },
  );
  return element;
}

/** @type {Tab} */
function recentRows(object, signal) {
  const options = { empty: "No recent rows.", usualView: object.kind === "stream" ? "table" : undefined };
  return liveRows(object.name, (show, fail) => followRecent(object, show, fail, signal, followTail), signal, options);
}

/** @type {Tab} */
function lateRows({ name }, signal) {
  const target = { sql: `SUBSCRIBE LATE(${quoted(name)})` };
  return liveRows(`late rows of ${name}`, (show, fail) => followTail(target, show, fail, signal), signal, {
    empty: "No row has come too late.",
    usualView: "table",
  });
}

/** @type {Tab} */
function definition({ name }, signal) {
  const box = h("section", { class: "card editor" });
  weir.query(`SHOW CREATE ${quoted(name)}`).then(
    ([{ rows }]) => signal.aborted || showSql(box, rows[0].sql, signal),
    (error) => setText(box, error.message),
  );
  return box;
}

/** @type {Tab} */
const partitions = ({ name }, signal) =>
  polledTable(
    "Partitions",
    `SELECT \`partition\`, watermark, idle, holding_back FROM sys.partitions WHERE stream = ${literal(name)}`,
    "No row has arrived yet.",
    signal,
  );

/** @type {Record<CatalogObject["kind"], [id: string, title: string, Tab][]>} */
const TABS = {
  stream: [
    ["rows", "Recent rows", recentRows],
    ["rejected", "Rejected rows", ({ name }, signal) => rejectedRows(signal, name)],
    ["partitions", "Partitions", partitions],
    ["sql", "Definition", definition],
  ],
  "materialized view": [
    ["rows", "Recent rows", recentRows],
    ["timeline", "Timeline", timeline],
    ["dataflow", "Dataflow", dataflowGraph],
    ["late", "Late rows", lateRows],
    ["sql", "Definition", definition],
  ],
  view: [
    ["sql", "Definition", definition],
    ["rows", "Recent rows", recentRows],
  ],
  sink: [["sql", "Definition", definition]],
};

/**
 * @param {CatalogObject} object
 * @returns {import("../widgets/stats.js").Stat[]}
 */
function statsOf(object) {
  const { name, kind, status, rate } = object;
  const flow = { label: "Rows a second", value: rate === null ? "…" : roughly(rate) };
  const watermark = { label: "Watermark (UTC)", value: watermarkText(status.watermark ?? null) };
  if (kind === "stream") {
    const rejected = { label: "Rejected", value: count(status.rejected), href: objectLink(name, "rejected") };
    return [
      flow,
      { label: "Rows", value: count(status.rows) },
      watermark,
      { label: "Duplicates", value: count(status.duplicates) },
      rejected,
      { label: "Retained", value: bytes(status.bytes) },
    ];
  }
  if (kind === "sink") {
    return [
      { label: "Status", value: status.status, tone: isTroubled(object) && "bad" },
      flow,
      { label: "Rows written", value: count(status.rows_written) },
      { label: "Waiting", value: count(status.lag_rows) },
    ];
  }
  if (kind === "view") return [];
  const next = {
    label: "Next window closes at",
    value: status.next_close ? watermarkText(status.next_close) : "none open",
  };
  const late = { label: "Late rows", value: count(status.late_rows), href: objectLink(name, "late") };
  return [
    flow,
    watermark,
    next,
    late,
    { label: "State and rows", value: bytes(Number(status.state_bytes) + Number(status.result_bytes)) },
  ];
}

/**
 * @param {HTMLElement} root
 * @param {CatalogObject} object
 * @param {string | undefined} wanted
 * @param {AbortSignal} signal
 */
function show(root, object, wanted, signal) {
  const { name, kind, reads, connector, window } = object;
  const tabs = TABS[kind];
  const [chosen, , content] = tabs.find(([id]) => id === wanted) ?? tabs[0];
  const [stats, problem] = [new Stats(), h("pre", { class: "error", role: "alert" })];
  fill(
    root,
    h(
      "div",
      { class: "heading" },
      h("h1", {}, name),
      h("span", { class: "tag" }, connector ? `${connector} ${kind}` : kind),
      window && h("span", { class: "tag" }, window.definition),
      reads && h("span", { class: "faint" }, "from ", h("a", { href: objectLink(reads) }, reads)),
      kind !== "sink" &&
        h("a", { class: "button", href: link("query", { sql: `SELECT * FROM ${asSql(name)}` }) }, "Query it"),
    ),
    problem,
    stats.element,
    h(
      "nav",
      { class: "tabs", "aria-label": `Parts of ${name}` },
      tabs.map(([id, title]) => h("a", { href: objectLink(name, id), "aria-current": id === chosen && "page" }, title)),
    ),
    content(object, signal),
  );
  catalog.watch(() => {
    const now = catalog.named(name) ?? object;
    stats.show(statsOf(now));
    problem.hidden = !isTroubled(now);
    setText(problem, now.status.last_error ?? "");
  }, signal);
}

/** @type {import("../main.js").Page} */
export function objectPage(root, { name = "", tab }, signal) {
  let shown = "";
  let showing = new AbortController();
  signal.addEventListener("abort", () => showing.abort());
  catalog.watch(() => {
    const object = catalog.named(name);
    const outline = JSON.stringify(object ? outlineOf(object) : null);
    if (outline === shown) return;
    shown = outline;
    showing.abort();
    showing = new AbortController();
    if (object) show(root, object, tab, showing.signal);
    else fill(root, h("h1", {}, name), h("p", { class: "empty" }, "There is no stream, view or sink of this name."));
  }, signal);
}
