import { Weir } from "weir-client";

const colours = { bikes: "teal", books: "orange", coffee: "brown", tents: "slateblue" };
const chart = new Chart(document.getElementsByTagName("canvas")[0], { type: "line", data: { datasets: [] }, options: { animation: false } });

new Weir().subscribe({ view: "clicks_by_campaign", last: "2 min" }, (table) => {
  const rows = table.sortedBy("window_start").map((row) => ({ x: row.window_start.slice(11, 19), y: row.clicks, campaign: row.campaign }));
  chart.data.labels = [...new Set(rows.map(({ x }) => x))];
  chart.data.datasets = Object.entries(colours).map(([label, borderColor]) => ({ label, borderColor, data: rows.filter(({ campaign }) => campaign === label) }));
  chart.update();
});
