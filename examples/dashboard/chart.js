import { Weir } from "weir-client";

const colours = Object.entries({ bikes: "teal", books: "orange", coffee: "brown", tents: "slateblue" });
const canvas = document.getElementsByTagName("canvas")[0];
const chart = new Chart(canvas, { type: "line", data: { datasets: [] }, options: { animation: false } });

const weir = new Weir(undefined, { token: sessionStorage.getItem("token") ?? undefined });

weir.subscribe({ view: "clicks_by_campaign", last: "2 min" }, (table) => {
  document.getElementsByTagName("p")[0].textContent = table.error?.message ?? table.status;
  const token =
    table.error?.code === "unauthorized" && prompt("This server needs a token, such as its WEIR_READ_TOKEN:");
  if (token) {
    sessionStorage.setItem("token", token);
    location.reload();
  }
  const rows = table.sortedBy("window_start");
  const points = rows.map((row) => ({ x: row.window_start.slice(11, 19), y: row.clicks, campaign: row.campaign }));
  const of = (/** @type {string} */ name) => points.filter(({ campaign }) => campaign === name);
  chart.data.labels = [...new Set(points.map(({ x }) => x))];
  chart.data.datasets = colours.map(([label, borderColor]) => ({ label, borderColor, data: of(label) }));
  chart.update();
});
