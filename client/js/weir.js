// A client of a Weir server, for browsers and Node, with no dependencies. The server has it at /js/weir.js.

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{columns: Column[], rows: Row[], notices: string[]}} Result */
/** @typedef {{row: Row, final: boolean}} Entry */
/** @typedef {{op: "insert" | "update" | "delete", key: string, row?: Row, final?: boolean, correction?: boolean}} Change */
/** @typedef {(table: LiveTable, changes: Change[]) => void} Listener */

/**
 * @typedef {object} Receipt
 * @property {number} accepted
 * @property {number} duplicates
 * @property {number} rejected
 * @property {{line: number, message: string}[]} errors
 * @property {string[]} [notices]
 */

/**
 * @typedef {object} Target
 * @property {string} [view] A view, a stream or `LATE(view)`.
 * @property {string} [sql] A `SELECT`, in place of a view.
 * @property {string} [last] Such as `"1 h"`: only windows that end within that long of the watermark.
 * @property {"now"} [from] Skips the rows that a stream already has.
 * @property {number} [maxRows] With more, the table fails, and does not fill the memory.
 */

/**
 * @typedef {object} Options
 * @property {string} [token]
 * @property {"string"} [numbers] Gives `BIGINT` and `DECIMAL` values as strings, so that none is rounded.
 * @property {typeof WebSocket} [WebSocket] For Node before 22, which has none of its own.
 * @property {typeof fetch} [fetch]
 */

const LONGEST_SILENCE_MS = 20_000;

export class WeirError extends Error {
  /** @param {{code: string, message: string, line?: number | null, column?: number | null}} error */
  constructor({ code, message, line = null, column = null }) {
    super(message);
    this.name = "WeirError";
    /** The server's, or `"unreachable"`. */
    this.code = code;
    this.line = line;
    this.column = column;
  }
}

/** The rows of one subscription, as the server has them. */
export class LiveTable {
  /** @type {Column[]} */
  columns = [];
  /** @type {Map<string, Entry>} By an opaque key. */
  entries = new Map();
  /** @type {"connecting" | "live" | "reconnecting" | "failed" | "closed"} Unless it is live, the rows may be old. */
  status = "connecting";
  /** @type {string | null} */
  watermark = null;
  /** @type {string[]} */
  notices = [];
  /** @type {WeirError | null} */
  error = null;

  /** @param {() => void} close */
  constructor(close) {
    /** Ends the subscription. */
    this.close = close;
  }

  /** In no order. */
  get rows() {
    return Array.from(this.entries.values(), (entry) => entry.row);
  }

  /** @param {...string} columns */
  sortedBy(...columns) {
    /** @type {(a: any, b: any) => number} */
    const compare = (a, b) => (a === b ? 0 : a === null ? -1 : b === null ? 1 : a < b ? -1 : 1);
    const keys = columns.map((name) => {
      const isNumber = /^(BIGINT|DECIMAL)/.test(this.columns.find((column) => column.name === name)?.type ?? "");
      return (/** @type {Row} */ row) => (isNumber && row[name] !== null ? Number(row[name]) : row[name]);
    });
    return this.rows.sort((a, b) => keys.reduce((order, key) => order || compare(key(a), key(b)), 0));
  }
}

/** Applies the messages of one subscription to its table. */
class Feed {
  /** @type {string | undefined} */
  #cursor;
  /** @type {Column[]} */
  #columns = [];
  /** @type {string[]} Those that came with the columns. */
  #notices = [];
  /** @type {Map<string, Entry> | null} The rows while it catches up. Until it has, the table keeps its old ones. */
  #coming = null;
  #target;
  #listener;

  /**
   * @param {Target} target
   * @param {Listener} listener
   * @param {() => void} close
   */
  constructor(target, listener, close) {
    this.#target = target;
    this.#listener = listener;
    this.table = new LiveTable(close);
  }

  request() {
    const { view, sql, last, from } = this.#target;
    return { type: "subscribe", view, sql, last, from, after: this.#cursor, corrections: "marked" };
  }

  /** @param {any} message */
  take(message) {
    const table = this.table;
    if (message.type === "subscribed") {
      this.#columns = message.columns;
      this.#coming = new Map(table.entries);
      table.notices = this.#notices = message.notices ?? [];
    } else if (message.type === "reset") {
      this.#coming = new Map();
    } else if (message.type === "ready") {
      Object.assign(table, { columns: this.#columns, entries: this.#coming, status: "live" });
      this.#coming = null;
      this.#cursor = message.cursor;
      this.#listener(table, []);
    } else if (message.type === "changes") {
      this.#apply(message);
    } else if (message.type === "error" && message.error.code !== "cancelled") {
      this.#fail(message.error);
    }
  }

  lose() {
    if (this.table.status === "reconnecting") return;
    this.table.status = "reconnecting";
    this.#listener(this.table, []);
  }

  /** @param {{changes: Change[], cursor?: string, watermark?: string | null, notices?: string[]}} message */
  #apply({ changes, cursor, watermark, notices }) {
    if (notices) this.table.notices = [...this.#notices, ...notices];
    const entries = this.#coming ?? this.table.entries;
    for (const { key, row, final = false } of changes) {
      if (row) entries.set(key, { row, final });
      else entries.delete(key);
    }
    const { maxRows = Infinity } = this.#target;
    if (entries.size > maxRows) {
      this.#fail({ code: "limit_exceeded", message: `the result has more than ${maxRows} rows` });
    } else if (!this.#coming) {
      this.#cursor = cursor;
      this.table.watermark = watermark ?? null;
      this.#listener(this.table, changes);
    }
  }

  /** @param {{code: string, message: string}} error */
  #fail(error) {
    this.table.close();
    Object.assign(this.table, { status: "failed", error: new WeirError(error) });
    this.#listener(this.table, []);
  }
}

/**
 * Ever longer, and uneven so that clients do not all come back at once.
 * @param {number} failures
 */
function pauseAfter(failures) {
  return 100 * 2 ** Math.min(failures, 5) * (0.5 + Math.random() / 2);
}

/** One WebSocket for all feeds, which is open for as long as there are any. */
class Channel {
  /** @type {Map<number, Feed>} */
  #feeds = new Map();
  #lastId = 0;
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #url;
  #options;

  /**
   * @param {string} url
   * @param {Options} options
   */
  constructor(url, options) {
    this.#url = url;
    this.#options = options;
  }

  /**
   * @param {Target} target
   * @param {Listener} listener
   */
  add(target, listener) {
    if (this.#feeds.size === 0) this.#connect();
    const id = ++this.#lastId;
    const feed = new Feed(target, listener, () => this.#remove(id));
    this.#feeds.set(id, feed);
    this.#subscribe(id, feed);
    return feed.table;
  }

  closeAll() {
    for (const id of this.#feeds.keys()) this.#remove(id);
  }

  /** @param {number} id */
  #remove(id) {
    const feed = this.#feeds.get(id);
    if (!feed) return;
    feed.table.status = "closed";
    this.#feeds.delete(id);
    this.#send({ type: "unsubscribe", id });
    if (this.#feeds.size === 0) this.#disconnect();
  }

  /** @param {object} message */
  #send(message) {
    if (this.#socket?.readyState === 1) this.#socket.send(JSON.stringify(message));
  }

  /**
   * @param {number} id
   * @param {Feed} feed
   */
  #subscribe(id, feed) {
    this.#send({ ...feed.request(), id, numbers: this.#options.numbers });
  }

  #connect() {
    const Socket = this.#options.WebSocket ?? globalThis.WebSocket;
    if (!Socket) throw new Error('there is no WebSocket here: use Node 22, or pass {WebSocket} from the package "ws"');
    const socket = (this.#socket = new Socket(this.#url));
    socket.onopen = () => {
      if (this.#options.token) this.#send({ type: "auth", token: this.#options.token });
      this.#feeds.forEach((feed, id) => this.#subscribe(id, feed));
    };
    socket.onmessage = (event) => {
      const message = JSON.parse(event.data);
      this.#failures = 0;
      this.#expectMessage();
      const isRefused = message.error?.code === "unauthorized";
      for (const feed of isRefused ? [...this.#feeds.values()] : [this.#feeds.get(message.id)]) feed?.take(message);
    };
    socket.onerror = socket.onclose = () => this.#reconnect();
    this.#expectMessage();
  }

  /** A connection can die with no word, as when a laptop sleeps. */
  #expectMessage() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#send({ type: "ping" });
      this.#timer = setTimeout(() => this.#reconnect(), LONGEST_SILENCE_MS);
    }, LONGEST_SILENCE_MS);
  }

  #disconnect() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    if (!socket) return;
    this.#socket = socket.onmessage = socket.onclose = null;
    socket.onerror = () => {};
    // A browser logs an error for closing a socket that is not open yet.
    if (socket.readyState === 0) socket.onopen = () => socket.close();
    else socket.close();
  }

  #reconnect() {
    this.#disconnect();
    this.#timer = setTimeout(() => this.#connect(), pauseAfter(this.#failures++));
    for (const feed of [...this.#feeds.values()]) feed.lose();
  }
}

/** @param {unknown} value The server reads these from strings. */
const hasNoJson = (value) => typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));

export class Weir {
  #url;
  #options;
  #channel;

  /**
   * @param {string | URL} [url] By default the server that this module came from, or else the usual local one.
   * @param {Options} [options]
   */
  constructor(
    url = import.meta.url.startsWith("http") ? new URL("..", import.meta.url) : "http://127.0.0.1:7878",
    options = {},
  ) {
    this.#url = String(url)
      .replace(/^(?!\w+:\/\/)/, "http://")
      .replace(/\/$/, "");
    this.#options = options;
    this.#channel = new Channel(`${this.#url.replace(/^http/, "ws")}/v1/ws`, options);
  }

  /**
   * Runs a script, and gives one result a statement. Aborting it cancels the query on the server too.
   * @param {string} sql
   * @param {{signal?: AbortSignal}} [options]
   * @returns {Promise<Result[]>}
   */
  async query(sql, { signal } = {}) {
    return (await this.#post(this.#options.numbers ? "/v1/sql?numbers=string" : "/v1/sql", sql, {}, signal)).results;
  }

  /**
   * Stores all of the rows or none. While the server is away it tries again, which cannot store them twice.
   * @param {string} stream
   * @param {Row[] | string | Blob} rows Objects, or JSON or CSV as text or as a file.
   * @param {{partition?: string, idempotencyKey?: string, retryForMs?: number, signal?: AbortSignal}} [options]
   * @returns {Promise<Receipt>}
   */
  async send(stream, rows, { partition, idempotencyKey, retryForMs = 60_000, signal } = {}) {
    const path = `/v1/streams/${encodeURIComponent(stream)}${partition ? `?partition=${encodeURIComponent(partition)}` : ""}`;
    const body =
      typeof rows === "string" || rows instanceof Blob
        ? rows
        : JSON.stringify(rows, (_, value) => (hasNoJson(value) ? String(value) : value));
    const key = idempotencyKey ?? [Date.now(), Math.random(), Math.random()].join("-");
    const deadline = Date.now() + retryForMs;
    for (let failures = 0; ; ++failures) {
      try {
        return await this.#post(path, body, { "Idempotency-Key": key }, signal);
      } catch (error) {
        const mayPass =
          error instanceof WeirError && /^(unreachable|busy|cancelled|disk_full|storage_error)$/.test(error.code);
        if (!mayPass || Date.now() >= deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, pauseAfter(failures)));
      }
    }
  }

  /**
   * Finds the columns of some JSON or CSV, and the options that a stream needs to read it.
   * @param {string | Blob} text
   * @param {{options?: Record<string, string>, signal?: AbortSignal}} [how] `options` are those that are known already.
   * @returns {Promise<{columns: Column[], options?: Record<string, string>, notices?: string[]}>}
   */
  describe(text, { options = {}, signal } = {}) {
    return this.#post(`/v1/describe?${new URLSearchParams(options)}`, text, {}, signal);
  }

  /**
   * Keeps a table equal to a view or a query, through lost connections and restarts of the server.
   * @param {string | Target} target A string is the name of a view.
   * @param {Listener} [listener] Called when the table's rows, watermark or status have changed.
   * @returns {LiveTable}
   */
  subscribe(target, listener = () => {}) {
    return this.#channel.add(typeof target === "string" ? { view: target } : target, listener);
  }

  /** Ends every subscription. */
  close() {
    this.#channel.closeAll();
  }

  /**
   * @param {string} path
   * @param {string | Blob} body
   * @param {Record<string, string>} headers
   * @param {AbortSignal} [signal]
   */
  async #post(path, body, headers, signal) {
    const { token, fetch = globalThis.fetch } = this.#options;
    const request = {
      method: "POST",
      body,
      signal,
      headers: new Headers(token ? { ...headers, Authorization: `Bearer ${token}` } : headers),
    };
    let reply;
    try {
      reply = await (await fetch(this.#url + path, request)).json();
    } catch (error) {
      if (signal?.aborted) throw signal.reason;
      throw error instanceof WeirError
        ? error
        : new WeirError({ code: "unreachable", message: `no whole reply came from ${this.#url}` });
    }
    if (reply.error) throw new WeirError(reply.error);
    return reply;
  }
}
