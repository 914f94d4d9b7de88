// Rows as a table that can be sorted. Only what has changed is redrawn, so focus and selection stay.

import { fill, h, setText } from "../dom.js";
import { count, isNumeric, isTemporal, textOf } from "../format.js";

/** @typedef {import("../../js/weir.js").Row} Row */
/** @typedef {import("../../js/weir.js").Entry} Entry */
/** @typedef {import("../../js/weir.js").Column} Column */

/**
 * @typedef {object} Rows
 * @property {Column[]} columns
 * @property {Map<string, Entry>} entries
 * @property {Set<string>} [corrected] The keys that have just been.
 * @property {boolean} [isLive] If not, the entries are in their query's order.
 */

const PAGE_ROWS = 100;
const LONGEST_CELL = 2000;

/**
 * @param {{columns: Column[], rows: Row[]}} result
 * @returns {Rows}
 */
export const settled = ({ columns, rows }) => ({
  columns,
  entries: new Map(rows.map((row, index) => [String(index), { row, final: true }])),
});

/**
 * @param {Column} column
 * @param {number} direction
 * @returns {(a: Row, b: Row) => number}
 */
function comparing({ name, type }, direction) {
  const key = isNumeric(type) ? Number : textOf;
  return ({ [name]: a }, { [name]: b }) =>
    direction *
    (a === null || b === null
      ? Number(b === null) - Number(a === null)
      : Number(key(a) > key(b)) - Number(key(a) < key(b)));
}

export class DataTable {
  #head = h("tr");
  #body = h("tbody");
  #more = h("button", { class: "more", click: () => this.#extend() });
  #empty;
  #linkOf;
  #order;
  /** @type {Rows} */
  #rows = { columns: [], entries: new Map() };
  /** @type {Map<string, HTMLTableRowElement>} */
  #shown = new Map();
  #limit = PAGE_ROWS;
  /** @type {{column: Column, direction: number} | null} */
  #sort = null;

  /**
   * @param {string} label
   * @param {{empty?: string, order?: import("../sql_text.js").Order, linkOf?: (row: Row, column: string) => string | undefined}} [options]
   */
  constructor(label, { empty = "No rows.", order, linkOf = () => undefined } = {}) {
    this.#empty = h("p", { class: "empty" }, empty);
    this.#linkOf = linkOf;
    this.#order = order;
    this.element = h(
      "div",
      { class: "table", role: "region", tabindex: 0, "aria-label": label },
      h("table", {}, h("thead", {}, this.#head), this.#body),
      this.#empty,
      this.#more,
    );
    this.#more.hidden = this.#empty.hidden = true;
  }

  /** @param {Rows} rows */
  show(rows) {
    if (JSON.stringify(rows.columns) !== JSON.stringify(this.#rows.columns)) this.#begin(rows.columns);
    this.#rows = rows;
    const entries = this.inOrder().slice(0, this.#limit);
    const before = this.#shown;
    this.#shown = new Map(
      entries.map(([key, entry]) => [key, this.#draw(before.get(key) ?? h("tr"), entry, rows.corrected?.has(key))]),
    );
    before.forEach((line, key) => this.#shown.has(key) || line.remove());
    let next = this.#body.firstChild;
    for (const line of this.#shown.values()) {
      if (line === next) next = next.nextSibling;
      else this.#body.insertBefore(line, next);
    }
    this.#empty.hidden = entries.length > 0;
    this.#more.hidden = entries.length === rows.entries.size;
    setText(this.#more, `Showing ${count(entries.length)} of ${count(rows.entries.size)}. Show more`);
  }

  /** As the user has sorted them; live ones otherwise as their query asks, or with the latest first. */
  inOrder(rows = this.#rows) {
    const { columns, entries, isLive } = rows;
    const time = columns.find((column) => isTemporal(column.type));
    const { term = "", direction = 1 } = this.#order ?? {};
    const asked = columns.find(({ name }) => name.toLowerCase() === term.toLowerCase()) ?? columns[Number(term) - 1];
    const orders = [
      ...(this.#sort ? [comparing(this.#sort.column, this.#sort.direction)] : []),
      ...(isLive && asked ? [comparing(asked, direction)] : []),
      ...(isLive && time ? [comparing(time, -1)] : []),
      ...(isLive ? columns.map((column) => comparing(column, 1)) : []),
    ];
    return [...entries].sort(([, a], [, b]) => orders.reduce((order, compare) => order || compare(a.row, b.row), 0));
  }

  #extend() {
    this.#limit *= 3;
    this.show(this.#rows);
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
          const direction = cell.ariaSort === "ascending" ? -1 : 1;
          for (const each of this.#head.children) each.ariaSort = null;
          cell.ariaSort = direction > 0 ? "ascending" : "descending";
          this.#sort = { column, direction };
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
