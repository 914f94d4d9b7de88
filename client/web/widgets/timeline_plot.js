// Draws rows by their own time and by when they arrived. The watermark climbs between them, and closes each window whose
// end it passes.

import { svg } from "../dom.js";
import { clock, moment, timeTicks } from "../format.js";

/**
 * All times are in ms. A row that is `correcting` came for a closed window, and still counted.
 * @typedef {{arrival: number, time: number, watermark: number, start: number, end: number, verdict: "on-time" | "correcting" | "late"}} Sample
 */
/** @typedef {{samples: Sample[], watermark: number, seal: number, lateness: number, step: number, hasSessions: boolean}} Picture Windows that end by the `seal` are final. */

const PLOT_HEIGHT = 320;
const LANE = 19;
const MOST_LANES = 10;
const MARGIN = { left: 78, right: 14, bottom: 44 };

/**
 * The last rows, and the times that they span. A row far behind the others is left outside, and drawn at the edge.
 * @param {Picture} picture
 */
function extentOf({ samples, watermark, hasSessions }) {
  const latest = samples[samples.length - 1].arrival;
  const since = Math.min(latest - 30_000, samples[Math.max(0, samples.length - 30)].arrival);
  const shown = samples.filter(({ arrival }) => arrival >= since);
  const usual = shown.flatMap((sample) => [
    sample.watermark,
    ...(sample.verdict === "late" ? [] : [sample.time, hasSessions ? NaN : sample.end]),
  ]);
  const times = [...usual, watermark, shown[shown.length - 1].end].filter(Number.isFinite);
  if (times.length === 0) times.push(shown[0].time);
  const [least, most] = [Math.min(...times), Math.max(...times)];
  const span = Math.max(most - least, 1000);
  const from = Math.min(
    least,
    ...shown
      .flatMap(({ time, start }) => [time, shown.length < 30 ? start : time])
      .filter((time) => time >= least - span),
  );
  const arrivals = Math.max(latest - shown[0].arrival, 4000);
  return {
    shown,
    from: from - span / 50,
    to: least + span * 1.02,
    first: latest - arrivals * 1.04,
    last: latest + arrivals / 20,
  };
}

/**
 * The windows in sight. Those that overlap take turns in lanes, and of very many only every so many are shown.
 * @param {Picture} picture
 * @param {number} from
 */
function windowsOf({ samples, watermark, seal, step, hasSessions }, from) {
  const all = hasSessions
    ? []
    : [...new Map(samples.filter(({ end }) => end > from).map(({ start, end }) => [end, { start, end }])).values()];
  const overlap = step > 0 ? Math.max(1, ...all.map(({ start, end }) => Math.ceil((end - start) / step - 0.05))) : 1;
  const stride = Math.ceil(overlap / MOST_LANES);
  return all.flatMap(({ start, end }) => {
    const turn = overlap > 1 ? Math.abs(Math.floor(end / step)) / stride : 0;
    const state = seal >= end - 1 ? "final" : watermark >= end ? "closed" : "open";
    return Number.isInteger(turn) ? [{ start, end, state, lane: turn % Math.ceil(overlap / stride) }] : [];
  });
}

/**
 * @param {Picture} picture It must have a sample.
 * @param {number} width
 */
export function timelinePlot(picture, width) {
  const { shown, from, to, first, last } = extentOf(picture);
  const windows = windowsOf(picture, from).filter(({ start }) => start < to);
  const top = 30 + LANE * Math.max(0, ...windows.map(({ lane }) => lane + 1));
  const [right, bottom] = [width - MARGIN.right, top + PLOT_HEIGHT];
  const x = (/** @type {number} */ time) =>
    MARGIN.left + (right - MARGIN.left) * Math.min(1, Math.max(0, (time - from) / (to - from)));
  const y = (/** @type {number} */ arrival) => bottom - (PLOT_HEIGHT * (arrival - first)) / (last - first);
  const across = timeTicks(from, to, (right - MARGIN.left) / 100);
  const up = timeTicks(first, last, 6);

  const bars = windows.map(({ start, end, lane, state }) =>
    svg(
      "g",
      { class: `window ${state}` },
      svg("title", {}, `${moment(start)} to ${moment(end)}: ${state}`),
      end <= to && svg("line", { x1: x(end), x2: x(end), y1: top, y2: bottom }),
      svg("rect", {
        x: x(start) + 1,
        y: 24 + lane * LANE,
        width: Math.max(1, x(end) - x(start) - 2),
        height: LANE - 4,
        rx: 4,
      }),
      x(end) - x(start) > 48 && svg("text", { x: (x(start) + x(end)) / 2, y: 35.5 + lane * LANE }, state),
    ),
  );

  const marks = shown.filter(({ watermark }) => Number.isFinite(watermark));
  const now = Number.isFinite(picture.watermark) ? picture.watermark : marks.at(-1)?.watermark;
  // A row tells the watermark before it, which the row before had already brought about.
  const steps = marks.map(({ watermark, arrival }) => `H${x(watermark)}V${y(arrival)}`).join("");
  const path = now === undefined ? "" : `M${x(marks[0]?.watermark ?? now)},${bottom}${steps}H${x(now)}V${top}`;
  const watermark =
    now !== undefined &&
    svg(
      "g",
      { class: "watermark" },
      svg("path", { class: "behind", d: `${path}H${MARGIN.left}V${bottom}Z` }),
      svg("path", { d: `${path}V18` }),
      svg("text", { x: Math.min(right - 70, Math.max(MARGIN.left, x(now))), y: 13 }, `watermark ${clock(now)}`),
    );

  const dots = shown.map(({ time, arrival, end, verdict }) =>
    svg(
      "g",
      { class: `event ${verdict}`, transform: `translate(${x(time)},${y(arrival)})` },
      svg("title", {}, `${verdict}: stamped ${moment(time)}, arrived ${moment(arrival)}`),
      picture.hasSessions && svg("line", { x2: x(end) - x(time) }),
      verdict === "late"
        ? svg("path", { d: "M-4,-4L4,4M-4,4L4,-4" })
        : verdict === "correcting"
          ? svg("path", { d: "M0,-5L5,0L0,5L-5,0Z" })
          : svg("circle", { r: shown.length < 50 ? 4.5 : 2.8 }),
    ),
  );

  return svg(
    "svg",
    {
      class: "timeline",
      width,
      height: bottom + MARGIN.bottom,
      role: "img",
      "aria-label": "Recent rows by event time and arrival, with windows and the watermark",
    },
    svg("rect", { class: "frame", x: MARGIN.left, y: top, width: right - MARGIN.left, height: PLOT_HEIGHT }),
    across.ticks
      .filter((time) => x(time) < right - 20)
      .map((time) => svg("text", { x: x(time), y: bottom + 17 }, clock(time, across.step))),
    up.ticks.map((time) => svg("text", { class: "beside", x: MARGIN.left - 7, y: y(time) + 4 }, clock(time, up.step))),
    svg("text", { x: (MARGIN.left + right) / 2, y: bottom + 38 }, "event time (UTC) →"),
    svg("text", { transform: `translate(11,${top + PLOT_HEIGHT / 2}) rotate(-90)` }, "arrived at →"),
    bars,
    watermark,
    dots,
  );
}
