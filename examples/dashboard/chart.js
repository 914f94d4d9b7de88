import { Weir } from "weir-client";

const colours = Object.entries({ bikes: "teal", books: "orange", coffee: "brown", tents: "slateblue" });
const canvas = document.getElementsByTagName("canvas")[0];
const chart = new Chart(canvas, { type: "line", data: { datasets: [] }, options: { animation: false } });

new Weir().subscribe({ view: "clicks_by_campaign", last: "2 min" }, (table) => {
  const rows = table.sortedBy("window_start");
  const points = rows.map((row) => ({ x: row.window_start.slice(11, 19), y: row.clicks, campaign: row.campaign }));
  const of = (/** @type {string} */ name) => points.filter(({ campaign }) => campaign === name);
  chart.data.labels = [...new Set(points.map(({ x }) => x))];
  chart.data.datasets = colours.map(([label, borderColor]) => ({ label, borderColor, data: of(label) }));
  chart.update();
});
