// What the server has, and how it is doing, kept current for all pages.

import { WeirError } from "../js/weir.js";
import { Rates, inspect, repeat } from "./server.js";

/** @typedef {import("../js/weir.js").Row} Row */

/**
 * @typedef {object} CatalogObject
 * @property {string} name
 * @property {"stream" | "view" | "materialized view" | "sink"} kind
 * @property {string | null} reads
 * @property {string | null} connector
 * @property {import("../js/weir.js").Column[]} columns
 * @property {Row} status Its row of `sys.streams`, `sys.views` or `sys.sinks`; empty for a plain view.
 * @property {Row} [window] Its row of `sys.windows`.
 * @property {number | null} rate Rows a second that reach it.
 */

const TABLES = ["objects", "columns", "streams", "views", "sinks", "windows"];

class Catalog extends EventTarget {
  /** @type {CatalogObject[]} */
  objects = [];
  /** @type {Map<string, import("../js/weir.js").Column[]>} Also of the system tables. */
  columns = new Map();
  /** @type {Row[]} */
  words = [];
  isLoaded = false;
  isReachable = true;
  /** @type {WeirError | null} Set once the server has asked for another token. */
  refusal = null;
  #rates = new Rates();

  start() {
    repeat(() => this.refresh(), 1000);
  }

  /** @param {string} name */
  named(name) {
    return this.objects.find((object) => object.name.toLowerCase() === name.toLowerCase());
  }

  /** Differs when something has been created, dropped or has changed its columns. */
  get outline() {
    return JSON.stringify(this.objects.map(({ name, kind, columns, window }) => [name, kind, columns, window]));
  }

  /**
   * Calls `listener` now, if it is loaded, and after each refresh.
   * @param {() => void} listener
   * @param {AbortSignal} [signal]
   */
  watch(listener, signal) {
    this.addEventListener("change", () => this.isLoaded && listener(), { signal });
    if (this.isLoaded) listener();
  }

  async refresh() {
    if (this.refusal) return;
    try {
      if (this.words.length === 0) this.words = (await inspect("SELECT * FROM sys.words"))[0].rows;
      this.#take(
        (await inspect(TABLES.map((table) => `SELECT * FROM sys.${table};`).join(""))).map((result) => result.rows),
      );
      this.isLoaded = this.isReachable = true;
    } catch (error) {
      if (error instanceof WeirError && ["unauthorized", "forbidden"].includes(error.code)) this.refusal = error;
      else this.isReachable = false;
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Row[][]} tables */
  #take([objects, columns, streams, views, sinks, windows]) {
    this.columns = new Map();
    for (const { object, name, type } of columns) {
      if (!this.columns.get(object)?.push({ name, type })) this.columns.set(object, [{ name, type }]);
    }
    const statuses = new Map([...streams, ...views, ...sinks].map((row) => [row.name, row]));
    this.objects = objects.map(({ name, kind, reads, connector }) => {
      const status = statuses.get(name) ?? {};
      const rate = this.#rates.of(name, status.rows ?? status.rows_in ?? status.rows_written ?? 0);
      return {
        name,
        kind,
        reads,
        connector,
        status,
        rate,
        columns: this.columns.get(name) ?? [],
        window: windows.find((row) => row.view === name),
      };
    });
  }
}

export const catalog = new Catalog();

/** @param {CatalogObject} object */
export const isTroubled = ({ kind, status }) =>
  kind === "stream" ? Boolean(status.last_error) : ["failed", "held", "retrying", "stopped"].includes(status.status);
