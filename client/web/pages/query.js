// The page for writing SQL, and seeing its result live or once.

import { WeirError } from "../../js/weir.js";
import { catalog } from "../catalog.js";
import { fill, h, picker } from "../dom.js";
import { counted, duration } from "../format.js";
import { amend, present } from "../links.js";
import { weir } from "../server.js";
import { isQuery, leadingOrder, onlyReads, statementsOf, without } from "../sql_text.js";
import { recall, remember } from "../stored.js";
import { settled } from "../widgets/data_table.js";
import { Editor } from "../widgets/editor.js";
import { follow } from "../widgets/live_rows.js";
import { ResultPanel } from "../widgets/result_panel.js";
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

/** One run of a script, which shows itself in `output` until `signal` ends it. */
class Run {
  /**
   * @param {string} sql
   * @param {{output: HTMLElement, editor: Editor, signal: AbortSignal, onEnd: () => void}} page
   */
  constructor(sql, { output, editor, signal, onEnd }) {
    this.sql = sql;
    this.page = { output, editor, signal, onEnd };
    this.waiting = h("p", { class: "empty", role: "status" }, "Running…");
    /** Stopping keeps the result on the page. */
    this.stopping = new AbortController();
    signal.addEventListener("abort", () => this.stopping.abort());
    this.stopping.signal.addEventListener("abort", () => {
      this.waiting.remove();
      onEnd();
    });
    fill(output, this.waiting);
  }

  /**
   * A script that ends in a query has that followed, unless it is to run `once` or cannot be.
   * @param {boolean} once
   * @param {string | undefined} last
   */
  async start(once, last) {
    const statements = statementsOf(this.sql);
    const query = statements.at(-1);
    if (!query || !isQuery(query) || (once && query.word !== "SUBSCRIBE")) return this.#finishWith(this.sql);
    if (statements.length > 1 && !(await this.#execute(without(this.sql, [query])))) return this.stopping.abort();
    const sql = without(
      this.sql,
      statements.filter((each) => each !== query && each.word !== "SET"),
    );
    const empty = "No rows yet. A window shows when the watermark closes it, or at once with EMIT CHANGES.";
    const panel = new ResultPanel("result", this.page.signal, { empty, order: leadingOrder(sql) });
    this.waiting.before(panel.element);
    this.stopping.signal.addEventListener("abort", () => panel.stop());
    follow(
      { sql, last },
      (rows, table) => {
        this.waiting.remove();
        panel.showLive(rows, table);
      },
      (error, hasBegun) => {
        if (!hasBegun && error.code === "unsupported" && query.word !== "SUBSCRIBE") {
          this.#finishWith(sql, [`Run once, since it cannot be live: ${error.message.split(/ \(line|\n/)[0]}.`]);
        } else {
          this.#showError(error, error.code === "limit_exceeded" ? "; keep fewer rows, or narrow the query" : "");
          this.stopping.abort();
        }
      },
      this.stopping.signal,
    );
  }

  /**
   * @param {string} sql
   * @param {string[]} [remarks]
   */
  async #finishWith(sql, remarks) {
    await this.#execute(sql, remarks);
    this.stopping.abort();
  }

  /**
   * Gives whether it succeeded.
   * @param {string} sql
   * @param {string[]} remarks
   */
  async #execute(sql, remarks = []) {
    const start = performance.now();
    try {
      const results = await weir.query(sql, { signal: this.stopping.signal });
      const time = duration(Math.round(performance.now() - start));
      const plain = results.filter(({ columns }) => columns.length === 0);
      if (plain.length > 0)
        this.waiting.before(
          h("p", { class: "done", role: "status" }, `${counted(plain.length, "statement")} done in ${time}.`),
        );
      this.waiting.before(...plain.flatMap(({ notices }) => notices.map((text) => h("p", { class: "notice" }, text))));
      for (const result of results.filter(({ columns }) => columns.length > 0)) {
        const panel = new ResultPanel("result", this.page.signal);
        this.waiting.before(panel.element);
        panel.show(settled(result), `${counted(result.rows.length, "row")} in ${time}`, [
          ...remarks,
          ...result.notices,
        ]);
      }
      return true;
    } catch (error) {
      if (error instanceof WeirError) this.#showError(error);
      else if (!this.stopping.signal.aborted) throw error;
      return false;
    } finally {
      if (!onlyReads(sql)) catalog.refresh();
    }
  }

  /** @param {WeirError} error */
  #showError(error, advice = "") {
    this.page.output.prepend(h("pre", { class: "error", role: "alert" }, error.message + advice));
    if (this.page.editor.sql === this.sql) this.page.editor.markError(error);
  }
}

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

  /** @param {boolean} once */
  function start(once) {
    const sql = editor.sql;
    if (statementsOf(sql).length === 0) return;
    showing.abort();
    showing = new AbortController();
    editor.clearError();
    amend({ sql, once: once ? "1" : undefined });
    remember("history", [sql, ...recall("history", []).filter((each) => each !== sql)].slice(0, MOST_REMEMBERED));
    stop.disabled = false;
    run = new Run(sql, { output, editor, signal: showing.signal, onEnd: () => (stop.disabled = true) });
    run.start(once, present().parameters.last);
  }

  /** @param {string} sql */
  function load(sql) {
    history.open = false;
    editor.sql = sql;
    editor.focus();
    amend({ show: undefined, kind: undefined, x: undefined, y: undefined, by: undefined });
    if (onlyReads(sql)) start(false);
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
    if (run && !run.stopping.signal.aborted && onlyReads(editor.sql)) start(false);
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
  editor.sql = parameters.sql ?? recall("draft", "");
  editor.onChange(() => remember("draft", editor.sql));
  editor.focus();
  if (parameters.sql && onlyReads(parameters.sql)) start(Boolean(parameters.once));
  else if (parameters.sql)
    output.append(h("p", { class: "notice" }, "This link's script would change something, so it has not been run."));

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
