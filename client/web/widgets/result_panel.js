// A result as a table or a chart, with the controls for that. The choices are kept in the address.

import { fill, h, picker, setText } from "../dom.js";
import { counted, isNumeric, watermarkText } from "../format.js";
import { amend, present } from "../links.js";
import { ALL_KEYS, KINDS, NONE, planFor } from "./chart_plan.js";
import { downloadCsv } from "./csv.js";
import { DataTable } from "./data_table.js";
import { ResultChart } from "./result_chart.js";

/** @typedef {import("./data_table.js").Rows} Rows */

const ONLY_CLOSED = "A window that the watermark has not closed yet is shown only with EMIT CHANGES, or by Run once.";

export class ResultPanel {
  #table;
  #chart;
  #status = h("span", { class: "status" });
  #controls = h("div", { class: "controls" });
  #notices = h("div");
  #leftOut = h("p", { class: "left-out" });
  #key = h(
    "p",
    { class: "key" },
    h("span", { class: "provisional" }, "Provisional: can still change"),
    h("span", { class: "corrected" }, "Corrected by a late row"),
  );
  #views = ["Chart", "Table", "Both"].map((name) =>
    h("button", { click: () => this.#choose({ show: name.toLowerCase() }) }, name),
  );
  /** @type {Rows | null} */
  #rows = null;
  #controlsFor = "";
  #usualView;

  /**
   * @param {string} name
   * @param {AbortSignal} signal
   * @param {{empty?: string, usualView?: string}} [options]
   */
  constructor(name, signal, { empty, usualView } = {}) {
    this.#table = new DataTable(`Rows of ${name}`, { empty });
    this.#chart = new ResultChart(signal);
    this.#usualView = usualView;
    const download = () =>
      this.#rows &&
      downloadCsv(
        name,
        this.#rows.columns,
        this.#table.inOrder(this.#rows).map(([, entry]) => entry.row),
      );
    const copy = h("button", { hidden: !navigator.clipboard }, "Copy link");
    copy.addEventListener("click", async () => {
      setText(
        copy,
        await navigator.clipboard.writeText(location.href).then(
          () => "Copied",
          () => "Copy the address bar",
        ),
      );
      setTimeout(() => setText(copy, "Copy link"), 2000);
    });
    this.element = h(
      "section",
      { class: "card result", hidden: true },
      h(
        "header",
        {},
        h("div", { class: "segments", role: "group", "aria-label": "Show as" }, this.#views),
        this.#status,
        copy,
        h("button", { click: download }, "Download CSV"),
      ),
      this.#notices,
      this.#controls,
      this.#chart.element,
      this.#leftOut,
      this.#table.element,
      this.#key,
    );
    addEventListener("weir-theme", () => this.#draw(), { signal });
  }

  /**
   * @param {Rows} rows
   * @param {import("../../js/weir.js").LiveTable} table
   */
  showLive(rows, table) {
    const watermark = table.watermark ? ` · watermark ${watermarkText(table.watermark)}` : "";
    const { key, time, entries } = rows;
    const showsOnlyClosed =
      table.watermark !== null &&
      !table.watermark.startsWith("9999") &&
      time !== null &&
      key.includes(time) &&
      entries.size > 0 &&
      !rows.leftOut &&
      [...entries.values()].every(({ final }) => final);
    this.show(
      rows,
      `${table.status === "live" ? "Live" : "Reconnecting"} · ${counted(rows.entries.size, "row")}${watermark}`,
      [...table.notices, ...(showsOnlyClosed ? [ONLY_CLOSED] : [])],
    );
    this.#status.dataset.state = table.status;
  }

  /**
   * @param {Rows} rows
   * @param {string} status
   * @param {string[]} notices
   */
  show(rows, status, notices) {
    this.#rows = rows;
    this.element.hidden = false;
    this.#key.hidden = !rows.isLive;
    setText(this.#status, status);
    if (this.#notices.textContent !== notices.join(""))
      fill(
        this.#notices,
        notices.map((text) => h("p", { class: "notice" }, text)),
      );
    this.#draw();
  }

  stop() {
    delete this.#status.dataset.state;
    if (this.#rows?.isLive) setText(this.#status, `Stopped · ${counted(this.#rows.entries.size, "row")}`);
  }

  /** @param {Record<string, string>} choice */
  #choose(choice) {
    amend(choice);
    this.#draw();
  }

  #draw() {
    const rows = this.#rows;
    if (!rows) return;
    const { parameters } = present();
    const plan = planFor(rows, parameters);
    const view =
      parameters.show ??
      this.#usualView ??
      (plan.isSuggested && (rows.isLive || plan.kind === "line") ? "both" : "table");
    for (const button of this.#views) button.ariaPressed = String(button.textContent?.toLowerCase() === view);
    this.#table.element.hidden = view === "chart";
    setText(this.#leftOut, (view === "table" && rows.leftOut) || "");
    this.#chart.element.hidden = this.#controls.hidden = view === "table";
    if (view !== "chart") this.#table.show(rows);
    if (view === "table") return;
    this.#showControls(rows.columns, plan);
    this.#chart.show(rows, plan);
  }

  /**
   * @param {import("../../js/weir.js").Column[]} columns
   * @param {import("./chart_plan.js").Plan} plan
   */
  #showControls(columns, plan) {
    /** @type {(some: typeof columns, none: string) => [string, string][]} */
    const names = (some, none) => [
      ...some.map(({ name }) => /** @type {[string, string]} */ ([name, name])),
      [NONE, none],
    ];
    /** @type {["kind" | "x" | "y" | "by", string, [string, string][]][]} */
    const pickers = [
      ["kind", "Draw", KINDS],
      ["x", "Across", names(columns, "nothing")],
      [
        "y",
        "Up",
        names(
          columns.filter(({ type }) => isNumeric(type)),
          "number of rows",
        ),
      ],
      ["by", "Series", [...names(columns, "one"), [ALL_KEYS, "all keys"]]],
    ];
    if (this.#controlsFor !== JSON.stringify(columns)) {
      this.#controlsFor = JSON.stringify(columns);
      fill(
        this.#controls,
        pickers.map(([key, label, options]) =>
          picker(label, options, plan[key], (value) => this.#choose({ [key]: value })),
        ),
      );
    }
    this.#controls.querySelectorAll("select").forEach((select, index) => {
      if (select.value !== plan[pickers[index][0]]) select.value = plan[pickers[index][0]];
    });
  }
}
