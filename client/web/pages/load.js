// The page that makes streams of files from the user's own computer.

import { catalog } from "../catalog.js";
import { fill, h } from "../dom.js";
import { link, present } from "../links.js";
import { LoadJob } from "./load_job.js";

/** @type {Set<LoadJob>} Each stays until its outcome has been seen on this page. */
const jobs = new Set();
const area = h("div", { class: "stack" });
/** Tells on the other pages of a load that has failed. */
export const failedLoads = h("p", { class: "banner", role: "alert", hidden: true });

function showFailures() {
  const names = [...jobs].filter(({ state }) => state === "failed").map(({ file }) => file.name);
  failedLoads.hidden = names.length === 0 || present().page === "load";
  fill(failedLoads, `${names.join(" and ")} could not be loaded. `, h("a", { href: link("load") }, "See why"));
}

/** @param {string} file */
function freeName(file) {
  const words = file
    .replace(/(\.(csv|tsv|txt|json|jsonl|ndjson|log|parquet|avro|gz|zst))+$/i, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  const first = words?.join("_") ?? "file";
  const isTaken = (/** @type {string} */ name) => catalog.named(name) || [...jobs].some((job) => job.name === name);
  let name = first;
  for (let number = 2; isTaken(name); ++number) name = `${first}_${number}`;
  return name;
}

function discardAllButLoading() {
  for (const job of jobs) if (job.state !== "loading" && jobs.delete(job)) job.discard();
}

/** @param {File[]} files */
function take(files) {
  if (present().page === "load") discardAllButLoading();
  for (const file of files) {
    const job = new LoadJob(file, freeName(file.name), showFailures);
    jobs.add(job);
    area.append(job.element);
  }
}

/** Lets files be dropped on any page. A script is left to the editor. */
export function takeDroppedFiles() {
  addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  addEventListener(
    "drop",
    (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      const isOnEditor = event.target instanceof Element && event.target.closest(".CodeMirror");
      if (files.length === 0 || (isOnEditor && /\.sql$/i.test(files[0].name))) return;
      event.preventDefault();
      event.stopPropagation();
      take(files);
      location.hash = link("load");
    },
    { capture: true },
  );
  addEventListener(
    "beforeunload",
    (event) => [...jobs].some(({ state }) => state === "loading") && event.preventDefault(),
  );
}

/** @type {import("../main.js").Page} */
export function loadPage(root, _, signal) {
  const picker = h("input", {
    type: "file",
    name: "file",
    multiple: true,
    change: () => take([...(picker.files ?? [])]),
  });
  root.append(
    h("div", { class: "heading" }, h("h1", {}, "Load")),
    h(
      "label",
      { class: "drop" },
      "Drop CSV, JSON, Parquet, Avro or log files on any page, or choose some. They may be packed with gzip or zstd.",
      picker,
    ),
    area,
  );
  for (const job of jobs) job.refresh();
  showFailures();
  signal.addEventListener("abort", discardAllButLoading);
}
