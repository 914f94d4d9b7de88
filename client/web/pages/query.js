// The page for writing SQL, and seeing its result live or once.

import { catalog } from "../catalog.js";
import { fill, h, picker } from "../dom.js";
import { draftHere, keepDraft, latestDraft } from "../drafts.js";
import { amend, present } from "../links.js";
import { recall, remember } from "../stored.js";
import { Editor } from "../widgets/editor.js";
import { Run } from "./query_run.js";
import { examples } from "./examples.js";

/** @type {[string, string][]} */
const SPANS = [
  ["", "all rows"],
  ["1 min", "last minute"],
  ["10 min", "last 10 minutes"],
  ["1 h", "last hour"],
  ["1 d", "last day"],
];
const MOST_REMEMBERED = 50;

/** @type {import("../main.js").Page} */
export function queryPage(root, parameters, signal) {
  const [output, box, starters, past] = [
    h("div", { class: "stack" }),
    h("div", { class: "editor" }),
    h("div", { class: "starters" }),
    h("ol"),
  ];
  const stop = h("button", { disabled: true, click: () => run?.stopping.abort() }, "Stop");
  const history = h("details", { class: "history" }, h("summary", {}, "History"), past);
  /** @type {Run | undefined} */
  let run;
  let showing = new AbortController();
  signal.addEventListener("abort", () => showing.abort());

  /** "Keep" is only for a live query, so it cannot be set while the result is of one that ran once. */
  function offerKeep(isOffered = true) {
    const select = /** @type {HTMLSelectElement} */ (keep.lastChild);
    select.disabled = !isOffered;
    select.value = (isOffered && present().parameters.last) || "";
  }

  /** @param {boolean} once */
  function start(once, mayWrite = true) {
    const sql = editor.sql;
    if (sql.trim() === "") return;
    showing.abort();
    showing = new AbortController();
    editor.clearError();
    amend({ sql, once: once ? "1" : undefined });
    remember("history", [sql, ...recall("history", []).filter((each) => each !== sql)].slice(0, MOST_REMEMBERED));
    stop.disabled = false;
    run = new Run(sql, {
      output,
      editor,
      signal: showing.signal,
      onBegin: offerKeep,
      onEnd: () => (stop.disabled = true),
    });
    run.start({ once, last: present().parameters.last, mayWrite });
  }

  /** @param {string} sql */
  function load(sql) {
    history.open = false;
    editor.sql = sql;
    editor.focus();
    amend({ show: undefined, kind: undefined, x: undefined, y: undefined, by: undefined });
    start(false, false);
  }

  history.addEventListener("toggle", () => {
    /** @type {string[]} */
    const scripts = recall("history", []);
    fill(
      past,
      scripts.map((sql) =>
        h("li", {}, h("button", { click: () => load(sql) }, sql.replace(/\s+/g, " ").slice(0, 300))),
      ),
      scripts.length === 0 && h("li", { class: "empty" }, "Nothing has been run yet."),
    );
  });
  history.addEventListener("keydown", (event) => event.key === "Escape" && (history.open = false));
  const keep = picker("Keep", SPANS, parameters.last ?? "", (last) => {
    amend({ last });
    if (run && !run.stopping.signal.aborted) start(false, false);
  });
  root.append(
    h("div", { class: "heading" }, h("h1", {}, "Query"), starters),
    h(
      "section",
      { class: "card open" },
      box,
      h(
        "footer",
        {},
        h("button", { class: "primary", click: () => start(false) }, "Run live", h("kbd", {}, "Ctrl ↵")),
        h("button", { click: () => start(true) }, "Run once"),
        stop,
        keep,
        history,
      ),
    ),
    output,
  );

  const editor = new Editor(box, () => start(false), signal);
  editor.sql = draftHere() ?? parameters.sql ?? latestDraft() ?? "";
  editor.onChange(() => {
    keepDraft(editor.sql);
    offerKeep();
  });
  editor.focus();
  if (editor.sql === parameters.sql) start(Boolean(parameters.once), false);

  let offered = "";
  catalog.watch(() => {
    const all = examples();
    if (offered === JSON.stringify(all)) return;
    if (offered === "" && editor.sql === "") editor.sql = all[0].sql;
    offered = JSON.stringify(all);
    fill(
      starters,
      h("span", { class: "faint" }, "Try:"),
      all.map(({ title, sql }) => h("button", { class: "chip", click: () => load(sql) }, title)),
    );
  }, signal);
}
