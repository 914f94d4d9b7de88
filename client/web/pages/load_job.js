// One file on its way into a stream: a declaration to edit, and then its loading.

import { WeirError } from "../../js/weir.js";
import { catalog } from "../catalog.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { link, objectLink } from "../links.js";
import { weir } from "../server.js";
import { literal, quoted } from "../sql_text.js";
import { Editor, asSql } from "../widgets/editor.js";

/** @typedef {import("../../js/weir.js").Input} Input */
/** @typedef {import("../../js/weir.js").Offer} Offer */

/**
 * @param {string} name
 * @param {Input} input
 * @param {Offer[]} taken
 */
function proposal(name, input, taken) {
  const columns = input.columns.map(({ name, type }) => ({
    name: asSql(name),
    type: taken.find(({ column }) => column === name)?.type ?? type,
  }));
  const time = columns.find(({ type }) => type.startsWith("TIMESTAMP"))?.name;
  const options = Object.assign({}, input.options, ...taken.map((offer) => offer.options), { retention: "off" });
  const kept = Object.entries(options).filter(([key, value]) => key !== "format" || value === "raw");
  return [
    `CREATE STREAM ${asSql(name)} (`,
    columns.map(({ name, type }) => `  ${name} ${type}`).join(",\n"),
    ...(time && !/[\r\n]/.test(time)
      ? [
          "  -- Only for live windows over rows that you will send later, in order of time:",
          `  -- , WATERMARK FOR ${time} AS ${time} - INTERVAL '5' SECOND`,
        ]
      : []),
    `) WITH (${kept.map(([key, value]) => `${literal(key)} = ${literal(value)}`).join(", ")})`,
  ].join("\n");
}

/** @param {string[]} [texts] */
const notices = (texts = []) => texts.map((text) => h("p", { class: "notice" }, text));

/**
 * A stream that could not take the file is dropped, so that its declaration can be mended and run again.
 * @param {string} sql
 * @param {File} file
 */
async function load(sql, file) {
  const name = (await weir.check(sql)).find(({ stream }) => stream !== null)?.stream;
  if (!name) throw new WeirError({ code: "invalid", message: "the script must have a CREATE STREAM" });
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
  const stream = h("a", { href: objectLink(name) }, name);
  return [
    h("p", { class: "done", role: "status" }, `${counted(receipt.accepted, "row")} stored in `, stream, "."),
    ...notices(receipt.notices),
    h("p", {}, h("a", { class: "button primary", href: link("query", { sql, once: "1" }) }, "Query it")),
  ];
}

/** A job keeps loading while the user is on another page. */
export class LoadJob {
  /** @type {"waiting" | "loading" | "failed" | "done"} */
  state = "waiting";
  #box = h("div", { class: "editor" });
  #output = h("div", { class: "stack" });
  #button = h("button", { class: "primary", click: () => this.#start() }, "Create and load");
  #ending = new AbortController();
  /** @type {Editor | undefined} */
  #editor;
  #onChange;

  /**
   * @param {File} file
   * @param {string} name For its stream.
   * @param {() => void} onChange Called when `state` changes.
   */
  constructor(file, name, onChange) {
    this.file = file;
    this.name = name;
    this.#onChange = onChange;
    this.element = h("div", { class: "stack", role: "group", "aria-label": file.name }, this.#output);
    fill(this.#output, h("p", { class: "empty", role: "status" }, `Reading ${file.name}…`));
    this.#propose().catch((error) => this.#fail(error));
  }

  /** For when its element has been put on a page. */
  refresh() {
    this.#editor?.refresh();
  }

  discard() {
    this.#ending.abort();
    this.element.remove();
  }

  async #propose() {
    const { file, name } = this;
    const isLog = /\.log(\.|$)/i.test(file.name) && (await file.slice(0, 1).text()) !== "{";
    const input = await weir.describe(file, { options: isLog ? { format: "raw" } : {}, signal: this.#ending.signal });
    const about = `${file.name} has ${counted(input.columns.length, "column")}. Change what you like first.`;
    const footer = h("footer", {}, this.#button, h("span", { class: "faint" }, about));
    this.element.prepend(h("section", { class: "card open" }, this.#box, footer));
    const editor = (this.#editor = new Editor(this.#box, () => this.#start(), this.#ending.signal));
    /** @param {Offer[]} taken */
    const show = (taken) => {
      editor.sql = proposal(name, input, taken);
      // An option has one value for all columns.
      const agrees = (/** @type {Offer} */ offer) =>
        taken.every(
          ({ column, options }) =>
            column !== offer.column &&
            Object.entries(offer.options).every(([key, value]) => (options[key] ?? value) === value),
        );
      const buttons = (input.offers ?? [])
        .filter(agrees)
        .map((offer) =>
          h(
            "button",
            { class: "chip", click: () => show([...taken, offer]) },
            `Read ${offer.column} as ${offer.meaning}`,
          ),
        );
      const isOffered = (/** @type {string} */ text) =>
        input.offers?.some(({ column }) => text.startsWith(`the column "${column}" is STRING`));
      fill(
        this.#output,
        buttons.length > 0 && h("div", { class: "starters" }, buttons),
        notices(input.notices?.filter((text) => !isOffered(text))),
      );
    };
    show([]);
  }

  async #start() {
    if (this.#button.disabled || !this.#editor) return;
    this.#become("loading", [h("p", { class: "empty", role: "status" }, "Loading…")]);
    try {
      this.#become("done", success(await load(this.#editor.sql, this.file)));
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    if (this.#ending.signal.aborted) return;
    if (!(error instanceof WeirError)) throw error;
    const advice = error.code === "limit_exceeded" ? "\nweir send takes a file of any size." : "";
    this.#become("failed", [
      h("pre", { class: "error", role: "alert" }, `${this.file.name}: ${error.message}${advice}`),
    ]);
  }

  /**
   * @param {LoadJob["state"]} state
   * @param {HTMLElement[]} output
   */
  #become(state, output) {
    this.state = state;
    this.#button.disabled = state !== "failed";
    fill(this.#output, output);
    this.#onChange();
  }
}
