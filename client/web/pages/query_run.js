// One run of a script from the query page.

import { WeirError } from "../../js/weir.js";
import { catalog } from "../catalog.js";
import { fill, h } from "../dom.js";
import { counted, duration } from "../format.js";
import { weir } from "../server.js";
import { without } from "../sql_text.js";
import { settled } from "../widgets/data_table.js";
import { follow } from "../widgets/live_rows.js";
import { ResultPanel } from "../widgets/result_panel.js";

/** @typedef {import("../../js/weir.js").Statement} Statement */

/**
 * @typedef {object} Page
 * @property {HTMLElement} output
 * @property {import("../widgets/editor.js").Editor} editor
 * @property {AbortSignal} signal Ends the run, and its showing.
 * @property {(isLive: boolean) => void} onBegin Called once it is known whether a query is followed.
 * @property {() => void} onEnd
 */

/** @param {string} text */
const notice = (text) => h("p", { class: "notice" }, text);

export class Run {
  /** Stopping keeps the result on the page. */
  stopping = new AbortController();
  #waiting = h("p", { class: "empty", role: "status" }, "Running…");
  #sql;
  #page;

  /**
   * @param {string} sql
   * @param {Page} page
   */
  constructor(sql, page) {
    this.#sql = sql;
    this.#page = page;
    page.signal.addEventListener("abort", () => this.stopping.abort());
    this.stopping.signal.addEventListener("abort", () => {
      this.#waiting.remove();
      page.onEnd();
    });
    fill(page.output, this.#waiting);
  }

  /**
   * Has the script checked first. If it ends in a query, that is followed, unless it is to run `once` or cannot be.
   * @param {{once: boolean, last?: string, mayWrite: boolean}} how
   */
  async start({ once, last, mayWrite }) {
    try {
      const statements = await weir.check(this.#sql, { signal: this.stopping.signal });
      const query = statements.at(-1);
      if (!mayWrite && statements.some(({ kind }) => kind === "write")) {
        this.#waiting.before(notice("This script would change something, so it has not been run."));
      } else if (query?.kind === "subscribe" || (query?.kind === "select" && !once)) {
        const others = statements.slice(0, -1);
        if (others.length > 0) await this.#execute(without(this.#sql, [query]), statements);
        return this.#follow(query, others, last);
      } else if (query) {
        this.#page.onBegin(false);
        await this.#execute(this.#sql, statements);
      }
    } catch (error) {
      this.#fail(error);
    }
    this.stopping.abort();
  }

  /**
   * @param {Statement} query
   * @param {Statement[]} others
   * @param {string | undefined} last
   */
  #follow(query, others, last) {
    const done = others.filter(({ kind }) => kind !== "set");
    const sql = without(this.#sql, done);
    const empty = "No rows yet. A window shows when the watermark closes it, or at once with EMIT CHANGES.";
    const panel = new ResultPanel("result", this.#page.signal, { empty });
    this.#page.onBegin(true);
    this.#waiting.before(panel.element);
    this.stopping.signal.addEventListener("abort", () => panel.stop());
    follow(
      { sql, last },
      (rows, table) => {
        this.#waiting.remove();
        panel.showLive(rows, table);
      },
      async (error, hasBegun) => {
        if (!hasBegun && ["unsupported", "invalid"].includes(error.code) && query.kind === "select") {
          this.#page.onBegin(false);
          panel.element.remove();
          const why = `Run once, since it cannot be live: ${error.message.split(/ \(line|\n/)[0]}.`;
          await this.#execute(sql, [], [why]).catch((again) => this.#fail(again));
        } else {
          this.#fail(error, error.code === "limit_exceeded" ? "; keep fewer rows, or narrow the query" : "");
        }
        this.stopping.abort();
      },
      this.stopping.signal,
    );
  }

  /**
   * @param {string} sql
   * @param {Statement[]} statements Those of the whole script, to say how far it has come if it fails.
   * @param {string[]} remarks
   */
  async #execute(sql, statements, remarks = []) {
    const start = performance.now();
    try {
      const results = await weir.query(sql, { signal: this.stopping.signal });
      const time = duration(Math.round(performance.now() - start));
      const plain = results.filter(({ columns }) => columns.length === 0);
      const summary = `${counted(plain.length, "statement")} done in ${time}.`;
      if (plain.length > 0) this.#waiting.before(h("p", { class: "done", role: "status" }, summary));
      this.#waiting.before(...plain.flatMap(({ notices }) => notices.map(notice)));
      for (const result of results.filter(({ columns }) => columns.length > 0)) {
        const panel = new ResultPanel("result", this.#page.signal);
        const status = `${counted(result.rows.length, "row")} in ${time}`;
        this.#waiting.before(panel.element);
        panel.show(settled(result), status, [...remarks, ...result.notices]);
      }
    } catch (error) {
      if (error instanceof WeirError && statements.length > 1) this.#tellWhatRan(error, statements);
      throw error;
    } finally {
      if (statements.some(({ kind }) => kind === "write")) catalog.refresh();
    }
  }

  /**
   * @param {WeirError} error
   * @param {Statement[]} statements
   */
  #tellWhatRan({ ran }, statements) {
    if (ran === null) return this.#waiting.before(notice("Some of the statements may have run."));
    const characters = [...this.#sql];
    const starts = statements
      .slice(0, ran)
      .map(({ start, end }) => h("li", {}, h("code", {}, characters.slice(start, Math.min(end, start + 80)).join(""))));
    const summary = `${ran} of the ${statements.length} statements ran before the one that failed.`;
    this.#waiting.before(h("div", { class: "notice" }, summary, h("ol", {}, starts)));
  }

  /** @param {unknown} error */
  #fail(error, advice = "") {
    if (!(error instanceof WeirError) && this.stopping.signal.aborted) return;
    if (!(error instanceof WeirError)) throw error;
    this.#page.output.prepend(h("pre", { class: "error", role: "alert" }, error.message + advice));
    if (this.#page.editor.sql === this.#sql) this.#page.editor.markError(error);
  }
}
