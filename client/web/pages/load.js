// The page that makes a stream of a file from the user's own computer.

import { WeirError } from "../../js/weir.js";
import { catalog } from "../catalog.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { link, objectLink, present } from "../links.js";
import { weir } from "../server.js";
import { createdStream, literal, quoted } from "../sql_text.js";
import { Editor, asSql } from "../widgets/editor.js";

/** @type {File | undefined} One that was dropped, until this page has opened. */
let dropped;

/**
 * Lets a file be dropped on any page. A script is left to the editor.
 * @param {() => void} reopen
 */
export function takeDroppedFiles(reopen) {
  addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  addEventListener(
    "drop",
    (event) => {
      const file = event.dataTransfer?.files[0];
      const isOnEditor = event.target instanceof Element && event.target.closest(".CodeMirror");
      if (!file || (isOnEditor && /\.sql$/i.test(file.name))) return;
      event.preventDefault();
      event.stopPropagation();
      dropped = file;
      if (present().page === "load") reopen();
      else location.hash = link("load");
    },
    { capture: true },
  );
}

/** @param {string} file */
function freeName(file) {
  const words = file
    .replace(/(\.(csv|tsv|txt|json|jsonl|ndjson|log|parquet|avro|gz|zst))+$/i, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  const first = words?.join("_") ?? "file";
  let name = first;
  for (let number = 2; catalog.named(name); ++number) name = `${first}_${number}`;
  return name;
}

/**
 * @param {string} name
 * @param {Awaited<ReturnType<typeof weir.describe>>} input
 */
function proposal(name, { columns, options = {} }) {
  const time = columns.find(({ type }) => type.startsWith("TIMESTAMP"))?.name;
  const kept = Object.entries({ ...options, retention: "off" }).filter(
    ([key, value]) => key !== "format" || value === "raw",
  );
  return [
    `CREATE STREAM ${asSql(name)} (`,
    columns.map((column) => `  ${asSql(column.name)} ${column.type}`).join(",\n"),
    ...(time && !/[\r\n]/.test(time)
      ? [
          `  -- For live windows, if the rows are in order of time:`,
          `  -- , WATERMARK FOR ${asSql(time)} AS ${asSql(time)} - INTERVAL '5' SECOND`,
        ]
      : []),
    `) WITH (${kept.map(([key, value]) => `${literal(key)} = ${literal(value)}`).join(", ")})`,
  ].join("\n");
}

/** @param {string[]} [texts] */
const notices = (texts = []) => texts.map((text) => h("p", { class: "notice" }, text));

/** @param {unknown} error */
function failure(error) {
  if (!(error instanceof WeirError)) throw error;
  const advice = error.code === "limit_exceeded" ? "\nweir send takes a file of any size." : "";
  return h("pre", { class: "error", role: "alert" }, error.message + advice);
}

/**
 * A stream that could not take the file is dropped, so that its declaration can be mended and run again.
 * @param {string} sql
 * @param {File} file
 */
async function load(sql, file) {
  const name = createdStream(sql);
  if (name === undefined) throw new WeirError({ code: "invalid", message: "the script must have a CREATE STREAM" });
  await catalog.refresh();
  const isNew = catalog.isReachable && !catalog.named(name);
  await weir.query(sql);
  try {
    return { name, receipt: await weir.send(name, file) };
  } catch (error) {
    if (isNew) await weir.query(`DROP STREAM ${quoted(name)} CASCADE`);
    throw error;
  } finally {
    catalog.refresh();
  }
}

/** @param {Awaited<ReturnType<typeof load>>} loaded */
function success({ name, receipt }) {
  const sql = `SELECT * FROM ${asSql(name)} LIMIT 100`;
  return [
    h(
      "p",
      { class: "done", role: "status" },
      `${counted(receipt.accepted, "row")} stored in `,
      h("a", { href: objectLink(name) }, name),
      ".",
    ),
    ...notices(receipt.notices),
    h("p", {}, h("a", { class: "button primary", href: link("query", { sql, once: "1" }) }, "Query it")),
  ];
}

/**
 * @param {HTMLElement} root
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function propose(root, file, signal) {
  fill(root, h("p", { class: "empty", role: "status" }, `Reading ${file.name}…`));
  const isLog = /\.log(\.|$)/i.test(file.name) && (await file.slice(0, 1).text()) !== "{";
  const input = await weir.describe(file, { options: isLog ? { format: "raw" } : {}, signal });
  const [box, output] = [h("div", { class: "editor" }), h("div", { class: "stack" })];
  const button = h("button", { class: "primary", click: start }, "Create and load");
  const about = `${file.name} has ${counted(input.columns.length, "column")}. Change what you like first.`;
  fill(
    root,
    h("section", { class: "card open" }, box, h("footer", {}, button, h("span", { class: "faint" }, about))),
    output,
  );
  fill(output, notices(input.notices));
  const editor = new Editor(box, start, signal);
  editor.sql = proposal(freeName(file.name), input);

  async function start() {
    if (button.disabled) return;
    button.disabled = true;
    fill(output, h("p", { class: "empty", role: "status" }, "Loading…"));
    try {
      fill(output, success(await load(editor.sql, file)));
    } catch (error) {
      button.disabled = false;
      fill(output, failure(error));
    }
  }
}

/** @type {import("../main.js").Page} */
export function loadPage(root, _, signal) {
  const area = h("div", { class: "stack" });
  let showing = new AbortController();
  signal.addEventListener("abort", () => showing.abort());

  /** @param {File | undefined} file */
  function take(file) {
    if (!file) return;
    showing.abort();
    const own = (showing = new AbortController());
    propose(area, file, own.signal).catch((error) => own.signal.aborted || fill(area, failure(error)));
  }

  const picker = h("input", { type: "file", name: "file", change: () => take(picker.files?.[0]) });
  root.append(
    h("div", { class: "heading" }, h("h1", {}, "Load")),
    h(
      "label",
      { class: "drop" },
      "Drop a CSV, JSON, Parquet, Avro or log file on any page, or choose one. It may be packed with gzip or zstd.",
      picker,
    ),
    area,
  );
  take(dropped);
  dropped = undefined;
}
