// The first page: how the server is doing, and a live chart of each materialized view.

import { catalog, isTroubled } from "../catalog.js";
import { fill, h } from "../dom.js";
import { count, roughly } from "../format.js";
import { link, objectLink } from "../links.js";
import { planFor } from "../widgets/chart_plan.js";
import { followRecent } from "../widgets/live_rows.js";
import { ResultChart } from "../widgets/result_chart.js";
import { Stats } from "../widgets/stats.js";

const MOST_CHARTS = 12;

/**
 * @param {import("../catalog.js").CatalogObject} view
 * @param {AbortSignal} signal
 */
function card(view, signal) {
  const chart = new ResultChart(signal);
  const fail = (/** @type {Error} */ error) =>
    chart.element.replaceWith(h("p", { class: "empty" }, `No chart: ${error.message}.`));
  followRecent(view, (rows) => chart.show(rows, planFor(rows, {})), fail, signal);
  return h(
    "section",
    { class: "card" },
    h(
      "header",
      {},
      h("h2", {}, h("a", { href: objectLink(view.name) }, view.name)),
      h("span", { class: "tag" }, view.window?.definition ?? "no time window"),
      view.window && h("a", { class: "aside", href: objectLink(view.name, "timeline") }, "Timeline"),
    ),
    chart.element,
  );
}

function welcome() {
  return h(
    "section",
    { class: "card welcome" },
    h("h2", {}, "No materialized views yet"),
    h("p", {}, "A materialized view is a query that keeps running. Each one gets a live chart here."),
    h("a", { class: "button primary", href: link("query") }, "Start from an example"),
  );
}

/**
 * @param {string} kind
 * @param {(object: import("../catalog.js").CatalogObject) => unknown} measure
 */
const total = (kind, measure) =>
  catalog.objects.filter((object) => object.kind === kind).reduce((sum, object) => sum + Number(measure(object)), 0);

/** @type {import("../main.js").Page} */
export function dashboardPage(root, _, signal) {
  const stats = new Stats();
  const charts = h("div", { class: "grid" });
  root.append(
    h(
      "div",
      { class: "heading" },
      h("h1", {}, "Dashboard"),
      h("a", { class: "button primary", href: link("query") }, "Write a query"),
    ),
    stats.element,
    charts,
  );
  let outline = "";
  let drawing = new AbortController();
  signal.addEventListener("abort", () => drawing.abort());
  catalog.watch(() => {
    const [rejected, troubled] = [
      total("stream", ({ status }) => status.rejected),
      catalog.objects.filter(isTroubled).length,
    ];
    stats.show([
      { label: "Rows a second", value: catalog.isReachable ? roughly(total("stream", ({ rate }) => rate)) : "…" },
      { label: "Rows so far", value: count(total("stream", ({ status }) => status.rows)) },
      {
        label: "Late rows",
        value: count(total("materialized view", ({ status }) => status.late_rows)),
        href: link("health"),
      },
      { label: "Rejected rows", value: count(rejected), href: link("health"), tone: rejected > 0 && "warn" },
      {
        label: "Health",
        value: !catalog.isReachable
          ? "Unknown"
          : troubled > 0
            ? `${troubled} failing`
            : catalog.refused > 0
              ? `${count(catalog.refused)} refused`
              : "All well",
        href: link("health"),
        tone: troubled > 0 ? "bad" : catalog.refused > 0 && "warn",
      },
    ]);
    if (outline === catalog.outline) return;
    outline = catalog.outline;
    drawing.abort();
    drawing = new AbortController();
    const views = catalog.objects.filter(({ kind }) => kind === "materialized view");
    fill(
      charts,
      views.slice(0, MOST_CHARTS).map((view) => card(view, drawing.signal)),
      views.length === 0 && welcome(),
      views.length > MOST_CHARTS && h("p", { class: "faint" }, `The catalog has ${views.length - MOST_CHARTS} more.`),
    );
  }, signal);
}
