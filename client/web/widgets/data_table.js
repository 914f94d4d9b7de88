// Rows as a table that can be sorted. Only what has changed is redrawn, so focus and selection stay. Of many rows, only
// those in sight are drawn.

import { comparingBy, inOrder } from "../../js/weir.js";
import { fill, h } from "../dom.js";
import { isNumeric, textOf } from "../format.js";

/** @typedef {import("../../js/weir.js").Row} Row */
/** @typedef {import("../../js/weir.js").Entry} Entry */
/** @typedef {import("../../js/weir.js").Column} Column */

/**
 * @typedef {object} Contents
 * @property {Map<string, Entry>} entries
 * @property {Set<string>} [corrected] The keys of the rows that a late row has just corrected.
 * @property {boolean} [isLive] If not, the entries are in their query's order.
 * @property {string} [leftOut] Says which rows were not asked for.
 */
/** @typedef {import("../../js/weir.js").Layout & Contents} Rows */

const MOST_DRAWN = 120;
/** The height of a row in a table of more than `MOST_DRAWN` rows. It must agree with the style sheet. */
const ROW_HEIGHT = 30;
const LONGEST_CELL = 2000;

/**
 * @param {import("../../js/weir.js").Result} result
 * @returns {Rows}
 */
export const settled = ({ rows, ...layout }) => ({
  ...layout,
  entries: new Map(rows.map((row, index) => [String(index), { row, final: true }])),
});

/**
 * Sorts the entries by their query's `ORDER BY`. Ties among live rows go by time, latest first, then by column.
 * @param {Rows} rows
 */
export function inQueryOrder(rows) {
  const { columns, entries, order, time, isLive } = rows;
  if (!isLive) return [...entries];
  if (order.some(({ column }) => column === null)) return inOrder([...entries], rows);
  const rest = [...(time === null ? [] : [time]), ...columns.map(({ name }) => name)].map((column) => ({
    column,
    descending: column === time,
    nulls_first: column !== time,
  }));
  return inOrder([...entries], { columns, order: [...order, ...rest] });
}

export class DataTable {
  #head = h("tr");
  #body = h("tbody");
  /** They take the room of the rows that are not drawn. */
  #above = h("div");
  #below = h("div");
  #empty;
  #linkOf;
  /** @type {Rows} */
  #rows = { columns: [], key: [], time: null, order: [], entries: new Map() };
  /** @type {[string, Entry][]} */
  #sorted = [];
  /** @type {Map<string, HTMLTableRowElement>} */
  #shown = new Map();
  /** @type {{column: Column, descending: boolean} | null} */
  #sort = null;

  /**
   * @param {string} label
   * @param {{empty?: string, linkOf?: (row: Row, column: string) => string | undefined}} [options]
   */
  constructor(label, { empty = "No rows.", linkOf = () => undefined } = {}) {
    this.#empty = h("p", { class: "empty", hidden: true }, empty);
    this.#linkOf = linkOf;
    this.element = h(
      "div",
      { class: "table", role: "region", tabindex: 0, "aria-label": label, scroll: () => this.#drawInSight() },
      this.#above,
      h("table", {}, h("thead", {}, this.#head), this.#body),
      this.#below,
      this.#empty,
    );
  }

  /** @param {Rows} rows */
  show(rows) {
    if (JSON.stringify(rows.columns) !== JSON.stringify(this.#rows.columns)) this.#begin(rows.columns);
    this.#rows = rows;
    this.#sorted = this.inOrder(rows);
    this.#empty.hidden = this.#sorted.length > 0;
    this.#drawInSight();
  }

  /**
   * Returns the entries sorted by the column that the user has clicked, or else in the query's order.
   * @param {Rows} rows
   */
  inOrder(rows) {
    const entries = inQueryOrder(rows);
    if (!this.#sort) return entries;
    const compare = comparingBy(this.#sort.column, this.#sort.descending);
    return entries.sort(([, a], [, b]) => compare(a.row, b.row));
  }

  #drawInSight() {
    const count = this.#sorted.length;
    const isLong = count > MOST_DRAWN;
    const first = Math.max(0, Math.min(Math.floor(this.element.scrollTop / ROW_HEIGHT) - 30, count - MOST_DRAWN));
    const entries = this.#sorted.slice(first, first + MOST_DRAWN);
    this.element.classList.toggle("long", isLong);
    this.#above.style.height = `${first * ROW_HEIGHT}px`;
    this.#below.style.height = `${(count - first - entries.length) * ROW_HEIGHT}px`;
    const before = this.#shown;
    this.#shown = new Map(
      entries.map(([key, entry]) => [
        key,
        this.#draw(before.get(key) ?? h("tr"), entry, this.#rows.corrected?.has(key)),
      ]),
    );
    before.forEach((line, key) => this.#shown.has(key) || line.remove());
    let next = this.#body.firstChild;
    for (const line of this.#shown.values()) {
      if (line === next) next = next.nextSibling;
      else this.#body.insertBefore(line, next);
    }
  }

  /** @param {Column[]} columns */
  #begin(columns) {
    this.#sort = null;
    this.#shown.clear();
    fill(this.#body);
    fill(
      this.#head,
      columns.map((column) => {
        const sort = () => {
          const descending = cell.ariaSort === "ascending";
          for (const each of this.#head.children) each.ariaSort = null;
          cell.ariaSort = descending ? "descending" : "ascending";
          this.#sort = { column, descending };
          this.show(this.#rows);
        };
        const cell = h(
          "th",
          { scope: "col", class: isNumeric(column.type) && "number" },
          h("button", { title: column.type, click: sort }, column.name),
        );
        return cell;
      }),
    );
  }

  /**
   * @param {HTMLTableRowElement} line
   * @param {Entry} entry
   */
  #draw(line, { row, final }, isCorrected = false) {
    line.classList.toggle("provisional", !final);
    line.classList.toggle("corrected", isCorrected);
    line.title = final ? "" : "Provisional: this row can still change";
    this.#rows.columns.forEach(({ name, type }, index) => {
      const cell = line.cells[index] ?? line.insertCell();
      const whole = textOf(row[name]);
      const text = whole.length > LONGEST_CELL ? `${whole.slice(0, LONGEST_CELL)}…` : whole;
      const href = this.#linkOf(row, name);
      cell.className = `${isNumeric(type) ? "number" : text.length > 40 ? "long" : ""} ${row[name] === null ? "faint" : ""}`;
      if (cell.textContent !== text || (cell.querySelector("a")?.hash ?? "") !== (href ?? ""))
        fill(cell, href ? h("a", { href }, text) : text);
    });
    return line;
  }
}
