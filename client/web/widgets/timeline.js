// How time is going in a view, as a picture and in words: why a window has not closed, and why a row was late.

import { catalog } from "../catalog.js";
import { fill, h, setText } from "../dom.js";
import { duration, moment, watermarkText } from "../format.js";
import { objectLink } from "../links.js";
import { poll } from "../server.js";
import { literal } from "../sql_text.js";
import { timelinePlot } from "./timeline_plot.js";

/** @typedef {import("../../js/weir.js").Row} Row */
/** @typedef {import("./timeline_plot.js").Sample} Sample */
/** @typedef {import("./timeline_plot.js").Picture} Picture */

/**
 * @param {Row} row
 * @param {Row} window
 * @returns {Sample}
 */
function sampleOf(row, window) {
  const [arrival, time, watermark, start, end] = [
    row.arrived_at,
    row.event_time,
    row.watermark,
    row.window_start,
    row.window_end,
  ].map(Date.parse);
  // An old row may have joined a session that was still open.
  const corrects = watermark >= end && !window.is_session;
  return { arrival, time, watermark, start, end, verdict: row.late ? "late" : corrects ? "correcting" : "on-time" };
}

/**
 * @param {Row} status Its row of `sys.views`.
 * @param {Row} window
 * @param {Row[]} partitions Those of the stream that is furthest behind.
 * @param {Sample | undefined} latest
 */
function whyOpen({ watermark: reached, next_close: next, held_back_by: slowest, stream }, window, partitions, latest) {
  const watermark = window.closed_until;
  if (window.follows_clock)
    return "These windows follow the server's clock, so each closes as its end comes, and no row is late.";
  if (watermark === null && reached !== null)
    return "The rows of these windows can still change, as after a join with no bounds in time, so no window closes.";
  if (watermark === null) return "There is no watermark until the first row arrives, so no window can close yet.";
  if (watermark.startsWith("9999")) return "The input has ended, which closed every window.";
  if (next === null) return `The watermark is at ${watermarkText(watermark)}, and no window is open.`;
  const gap = duration(Math.max(0, Date.parse(next) - Date.parse(watermark)));
  const text = `The next window ends at ${watermarkText(next)}. It closes when the watermark, now at ${watermarkText(watermark)}, has gone ${gap} further.`;
  const joins =
    watermark < reached
      ? " That is behind the streams' own, because a join or another step may still give rows for that time."
      : "";
  if (slowest && partitions.length > 1 && !partitions.every(({ holding_back: holdsBack }) => holdsBack))
    return `${text}${joins} It waits for the slowest partition of ${stream}: ${slowest}. To go on without a partition that is quiet, set the stream's 'scan.watermark.idle-timeout'.`;
  const quiet = latest ? catalog.now - latest.arrival : 0;
  if (quiet < 5000) return text + joins;
  return `${text}${joins} No row has come for ${duration(Math.round(quiet / 1000) * 1000)}, and only a later row moves it. Without one, use ADVANCE WATERMARK ON ${stream}, or the stream's 'watermark.idle-advance' option.`;
}

/** @param {string | null} time A watermark, which is null before the first row. */
const msOf = (time) => (time === null ? NaN : time.startsWith("9999") ? Infinity : Date.parse(time));

/**
 * @param {Sample} sample
 * @param {Picture} picture
 */
function whyLate({ time, end, watermark }, { lateness, hasSessions }) {
  const kept = lateness > 0 ? `, and took corrections until ${moment(end + lateness)}` : "";
  return `The last late row was stamped ${moment(time)}. Its ${hasSessions ? "session would have ended" : "window ended"} at ${moment(end)}${kept}, but when the row arrived the watermark was already at ${moment(watermark)}.`;
}

/**
 * @param {import("../catalog.js").CatalogObject} view
 * @param {AbortSignal} signal
 */
export function timeline({ name, window }, signal) {
  if (!window)
    return h(
      "section",
      { class: "card" },
      h("p", { class: "empty" }, "This view has no time windows, so it waits for no watermark and no row is late."),
    );
  const lateness = Number(window.allowed_lateness_ms ?? Infinity);
  const [open, late, plot] = [h("p"), h("span"), h("div", { class: "plot" })];
  const lateLine = h("p", { hidden: true }, late, " ", h("a", { href: objectLink(name, "late") }, "See the late rows"));
  const where = (/** @type {string} */ column) => `WHERE ${column} = ${literal(name)}`;
  poll(
    `SELECT * FROM sys.timeline ${where("view")} ORDER BY arrived_at, watermark; SELECT * FROM sys.views ${where("name")};
     SELECT * FROM sys.windows ${where("view")}; SELECT holding_back FROM sys.partitions JOIN sys.views USING (stream) ${where("name")}`,
    ([events, views, windows, partitions]) => {
      const [[status], [now]] = [views.rows, windows.rows];
      if (!status || !now) return;
      const samples = events.rows.map((row) => sampleOf(row, window));
      const [watermark, seal] = window.follows_clock
        ? [catalog.now, catalog.now]
        : [now.closed_until, now.final_until].map(msOf);
      const picture = {
        samples,
        watermark,
        seal,
        lateness,
        step: Number(window.step_ms),
        hasSessions: window.is_session,
      };
      const lastLate = samples.findLast(({ verdict }) => verdict === "late");
      setText(open, whyOpen(status, now, partitions.rows, samples.at(-1)));
      setText(late, lastLate ? whyLate(lastLate, picture) : "");
      lateLine.hidden = !lastLate;
      fill(
        plot,
        samples.length > 0
          ? timelinePlot(picture, Math.max(300, plot.clientWidth))
          : h("p", { class: "empty" }, "No row has reached this view's own windows since the server started."),
      );
    },
    signal,
    400,
  );
  const key = [
    ["on-time", "On time"],
    lateness > 0 && !window.is_session && ["correcting", "Corrected a closed window"],
    ["late", "Late: left out"],
  ].flatMap((item) => (item ? [h("span", { class: item[0] }, item[1])] : []));
  return h(
    "section",
    { class: "card" },
    plot,
    h(
      "p",
      { class: "key" },
      key,
      window.is_session ? "Each row keeps its key's session open for the length of its tail. " : "",
      "Of a fast stream, ten rows a second are shown, and ten late ones.",
    ),
    h("div", { class: "story" }, open, lateLine),
  );
}
