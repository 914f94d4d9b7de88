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
 * @property {string} version It changes when the object is replaced.
 * @property {import("../js/weir.js").Column[]} columns
 * @property {Row} status Its row of `sys.streams`, `sys.views` or `sys.sinks`; empty for a plain view.
 * @property {Row} [window] Its row of `sys.windows`.
 * @property {number | null} rate Rows a second that reach it.
 */

const TABLES = ["objects", "columns", "streams", "views", "sinks", "windows"];
const EVERYTHING = `${TABLES.map((table) => `SELECT * FROM sys.${table};`).join("")}
  SELECT NOW() AS now, SUM(times) AS refused FROM sys.refusals WHERE last_at > NOW() - INTERVAL '5' MINUTE`;
/** A frozen server does not close its connections, so a reply that takes this long counts as no answer. */
const LONGEST_WAIT_MS = 3000;

/** @param {CatalogObject} object */
export const outlineOf = ({ name, kind, version, columns, window, status }) => [
  name,
  version,
  columns,
  window?.definition,
  kind === "materialized view" && status.status,
];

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
  /** The total count of the refusals in `sys.refusals` that last happened within the past five minutes. */
  refused = 0;
  /** @type {Map<string, CatalogObject>} The keys are in lower case. */
  #byName = new Map();
  #rates = new Rates();
  #clockAtStart = Date.now() - performance.now();

  /** By the server's clock, since the browser's may be wrong. */
  get now() {
    return this.#clockAtStart + performance.now();
  }

  start() {
    repeat(() => this.refresh(), 1000);
  }

  /** @param {string} name */
  named(name) {
    return this.#byName.get(name.toLowerCase());
  }

  /** Differs when something has been created, dropped or replaced, or a view has stopped or resumed. */
  get outline() {
    return JSON.stringify(this.objects.map(outlineOf));
  }

  /**
   * Calls `listener` now, if the catalog is loaded, and after each refresh.
   * @param {() => void} listener
   * @param {AbortSignal} [signal]
   */
  watch(listener, signal) {
    this.addEventListener("change", () => this.isLoaded && listener(), { signal });
    if (this.isLoaded) listener();
  }

  async refresh() {
    if (this.refusal) return;
    const patience = setTimeout(() => {
      this.isReachable = false;
      this.dispatchEvent(new Event("change"));
    }, LONGEST_WAIT_MS);
    try {
      if (this.words.length === 0) this.words = (await inspect("SELECT * FROM sys.words"))[0].rows;
      this.#take((await inspect(EVERYTHING)).map((result) => result.rows));
      this.isLoaded = this.isReachable = true;
    } catch (error) {
      if (error instanceof WeirError && ["unauthorized", "forbidden"].includes(error.code)) this.refusal = error;
      else this.isReachable = false;
    }
    clearTimeout(patience);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Row[][]} tables */
  #take([objects, columns, streams, views, sinks, windows, [{ now, refused }]]) {
    this.#clockAtStart = Date.parse(now) - performance.now();
    this.refused = Number(refused);
    this.columns = new Map();
    for (const { object, name, type } of columns) {
      if (!this.columns.get(object)?.push({ name, type })) this.columns.set(object, [{ name, type }]);
    }
    const statuses = new Map([...streams, ...views, ...sinks].map((row) => [row.name, row]));
    const windowOf = new Map(windows.toReversed().map((row) => [row.view, row]));
    this.objects = objects.map(({ name, kind, reads, connector, version }) => {
      const status = statuses.get(name) ?? {};
      const rate = this.#rates.of(name, status.rows ?? status.rows_in ?? status.rows_written ?? 0);
      return {
        name,
        kind,
        reads,
        connector,
        version,
        status,
        rate,
        columns: this.columns.get(name) ?? [],
        window: windowOf.get(name),
      };
    });
    this.#byName = new Map(this.objects.map((object) => [object.name.toLowerCase(), object]));
  }
}

export const catalog = new Catalog();

/** @param {CatalogObject} object */
export const isTroubled = ({ kind, status }) =>
  kind === "stream" ? Boolean(status.last_error) : ["failed", "held", "retrying", "stopped"].includes(status.status);
