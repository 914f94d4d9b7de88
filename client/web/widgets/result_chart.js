// Draws a result with Chart.js. What is provisional is dashed, hollow or pale, and a correction gets a ring.

import { fill, h, setText } from "../dom.js";
import { clock, count, isNumeric, roughly, textOf, timeTicks } from "../format.js";
import { MOST_SERIES, NONE, arrange } from "./chart_plan.js";

/** @typedef {import("./chart_plan.js").Point} Point */
/** @typedef {import("./chart_plan.js").Plan} Plan */
/** @typedef {ReturnType<typeof arrange>} Arranged */

/**
 * A canvas cannot read the style sheet's variables.
 * @param {HTMLElement} element
 */
function coloursAt(element) {
  const probe = element.appendChild(h("span"));
  const colour = (/** @type {string} */ name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const colours = {
    text: colour("faint"),
    grid: colour("line"),
    surface: colour("surface"),
    flash: colour("flash"),
    series: Array.from({ length: MOST_SERIES }, (_, index) => colour(`series-${index}`)),
  };
  probe.remove();
  return colours;
}

/**
 * @param {Point[]} points
 * @param {string} kind
 * @param {string} colour
 * @param {ReturnType<typeof coloursAt>} colours
 * @param {number} widestGap
 */
function looks(points, kind, colour, { surface, flash }, widestGap) {
  const isJoined = (/** @type {number} */ index) =>
    [index - 1, index + 1].some((other) => Math.abs(points[other]?.x - points[index].x) <= widestGap);
  const pale = colour.replace(")", ", 0.45)");
  const edges = points.map((point) => (point.corrected ? flash : colour));
  if (kind === "bar") {
    return {
      backgroundColor: points.map((point) => (point.final ? colour : pale)),
      borderColor: edges,
      borderWidth: points.map((point) => (point.corrected ? 3 : 1)),
      borderRadius: 3,
      maxBarThickness: 64,
    };
  }
  return {
    showLine: kind === "line",
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    segment: {
      borderDash: (/** @type {{p1DataIndex: number}} */ { p1DataIndex: index }) =>
        points[index]?.final ? undefined : [4, 4],
      borderColor: (/** @type {{p1DataIndex: number}} */ { p1DataIndex: index }) =>
        points[index]?.x - points[index - 1]?.x > widestGap ? "transparent" : colour,
    },
    pointRadius: points.map((point, index) =>
      point.corrected ? 7 : !point.final ? 3.5 : kind === "line" && points.length > 20 && isJoined(index) ? 0 : 2.5,
    ),
    pointBackgroundColor: points.map((point) => (!point.final ? surface : kind === "points" ? pale : colour)),
    pointBorderColor: edges,
    pointBorderWidth: points.map((point) => (point.corrected ? 3 : point.final ? 0 : 1.5)),
    pointHitRadius: 8,
    clip: 10,
  };
}

/**
 * @param {Arranged} arranged
 * @param {Plan} plan
 * @param {ReturnType<typeof coloursAt>} colours
 * @param {number} width
 * @returns {any}
 */
function optionsFor({ series, categories, isTime, offsetMs }, { kind, x, y, by }, colours, width) {
  let step = 1000;
  const title = (/** @type {string} */ text) => ({ display: true, text, color: colours.text });
  const grid = { color: colours.grid, drawBorder: false };
  const scale = {
    type: categories ? "category" : "linear",
    bounds: "data",
    stacked: kind === "bar",
    grid: { ...grid, display: false },
    ticks: { color: colours.text, maxRotation: categories ? 45 : 0 },
    title: title(x === NONE ? "" : x),
  };
  if (isTime) {
    Object.assign(scale.ticks, { callback: (/** @type {number} */ time) => clock(time + offsetMs, step) });
    Object.assign(scale, {
      beforeDataLimits: (/** @type {any} */ axis) =>
        (axis.options.grace =
          new Set(series.flatMap(({ points }) => points.map((point) => point.x))).size === 1 ? 1000 : 0),
      afterBuildTicks: (/** @type {any} */ axis) => {
        const found = timeTicks(axis.min + offsetMs, axis.max + offsetMs, width / 100);
        step = found.step;
        axis.ticks = found.ticks.map((time) => ({ value: time - offsetMs }));
      },
    });
  }
  const heading = (/** @type {{raw: any, label: string}[]} */ [item]) =>
    isTime ? new Date(item.raw.x + offsetMs).toISOString().slice(0, -1).replace("T", " ") : item.label;
  const remark = (/** @type {{raw: any, dataset: any}} */ { raw, dataset }) =>
    `${dataset.label}: ${raw.text}${raw.final ? "" : " (provisional)"}`;
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", axis: kind === "points" ? "xy" : "x", intersect: false },
    scales: {
      x: scale,
      y: {
        beginAtZero: true,
        stacked: kind === "bar",
        grid,
        ticks: { color: colours.text, maxTicksLimit: 6, callback: roughly },
        title: title(y === NONE ? "rows" : y),
      },
    },
    plugins: {
      legend: { display: by !== NONE, align: "end", labels: { color: colours.text, boxWidth: 10, boxHeight: 10 } },
      tooltip: { callbacks: { title: heading, label: remark } },
    },
  };
}

export class ResultChart {
  #canvas = h("canvas", { role: "img" });
  #frame = h("div", { class: "canvas" }, this.#canvas);
  #numbers = h("div", { class: "numbers" });
  #caption = h("figcaption");
  element = h("figure", { class: "chart" }, this.#frame, this.#numbers, this.#caption);
  /** @type {any} */
  #chart = null;
  /** @type {Map<string, number>} A series keeps its colour while others come and go. */
  #colourOf = new Map();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    signal.addEventListener("abort", () => this.#chart?.destroy());
  }

  /**
   * @param {import("./data_table.js").Rows} rows
   * @param {Plan} plan
   */
  show(rows, plan) {
    this.#numbers.hidden = plan.kind !== "number";
    this.#frame.hidden = plan.kind === "number";
    setText(this.#caption, plan.kind === "number" ? this.#showNumbers(rows) : this.#plot(arrange(rows, plan), plan));
  }

  /** @param {import("./data_table.js").Rows} rows */
  #showNumbers({ columns, entries }) {
    const last = [...entries.values()].at(-1);
    fill(
      this.#numbers,
      last &&
        columns
          .filter(({ type }) => isNumeric(type))
          .map(({ name }) => h("div", {}, h("strong", {}, textOf(last.row[name])), h("span", {}, name))),
    );
    return entries.size > 1 ? `Only one of the ${count(entries.size)} rows is shown.` : "";
  }

  /**
   * @param {Arranged} arranged
   * @param {Plan} plan
   */
  #plot(arranged, plan) {
    const { series, categories } = arranged;
    const colours = coloursAt(this.element);
    const type = plan.kind === "bar" ? "bar" : "line";
    if (this.#chart?.config.type !== type) {
      this.#chart?.destroy();
      Chart.defaults.font.family = getComputedStyle(this.element).fontFamily;
      this.#chart = new Chart(this.#canvas, {
        type,
        data: { datasets: [] },
        options: { animation: false, maintainAspectRatio: false },
      });
    }
    for (const name of this.#colourOf.keys())
      if (!series.some((each) => each.name === name)) this.#colourOf.delete(name);
    const earlier = new Map(
      this.#chart.data.datasets.map((/** @type {{label: string}} */ dataset) => [dataset.label, dataset]),
    );
    this.#chart.data.labels = categories ?? [];
    this.#chart.data.datasets = series.map(({ name, points }) => {
      const index =
        this.#colourOf.get(name) ?? colours.series.findIndex((_, each) => ![...this.#colourOf.values()].includes(each));
      this.#colourOf.set(name, index);
      const data = points.map((point) => ({ ...point, x: categories?.[point.x] ?? point.x }));
      // The same object stays hidden if the user has struck it from the legend.
      return Object.assign(
        earlier.get(name) ?? {},
        { label: name, data },
        looks(points, plan.kind, colours.series[index], colours, arranged.widestGap),
      );
    });
    this.#chart.options = optionsFor(arranged, plan, colours, this.element.clientWidth);
    this.#chart.update();
    this.#canvas.ariaLabel = `${plan.y === NONE ? "Rows" : plan.y} by ${plan.x}, in ${series.length} series. The table has the values.`;
    return arranged.remarks || (series.length === 0 ? "Nothing to draw yet." : "");
  }
}
