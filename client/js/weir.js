// A client of a Weir server, for browsers and Node, with no dependencies. The server has it at /js/weir.js.
// It imports nothing, so that a copy of this one file works.

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{column: string | null, descending: boolean, nulls_first: boolean}} Order A null column is not selected. */

/**
 * @typedef {object} Layout
 * @property {Column[]} columns
 * @property {string[]} key The columns that tell rows apart, if they are all selected.
 * @property {string | null} time The column that says when a row is about.
 * @property {Order[]} order
 */

/** @typedef {Layout & {rows: Row[], notices: string[]}} Result */
/** @typedef {{row: Row, final: boolean, sort?: string}} Entry */
/** @typedef {{start: number, end: number, kind: "select" | "subscribe" | "set" | "read" | "write", stream: string | null}} Statement */
/** @typedef {{column: string, meaning: string, type: string, options: Record<string, string>}} Offer */
/** @typedef {{columns: Column[], options?: Record<string, string>, notices?: string[], offers?: Offer[]}} Input */
/** @typedef {{op: "insert" | "update" | "delete", key: string, row?: Row, final?: boolean, sort?: string, correction?: boolean}} Change */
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
 * @property {unknown[]} [params] The values of its `$1`, `$2` and so on.
 * @property {number} [tail] Keeps only so many of the last rows.
 * @property {string} [last] Such as `"1 h"`: only windows that end within that long of the watermark.
 * @property {"now"} [from] Skips the rows that a stream already has.
 * @property {number} [maxRows] With more, the table fails, and does not fill the memory.
 */

/**
 * @typedef {object} Options
 * @property {string | (() => string | Promise<string>)} [token] A function is asked again before its token expires.
 * @property {"string"} [numbers] Gives `BIGINT` and `DECIMAL` values as strings, so that none is rounded.
 * @property {typeof WebSocket} [WebSocket] For Node before 22, which has none of its own.
 * @property {typeof fetch} [fetch]
 */

const LONGEST_SILENCE_MS = 20_000;

export class WeirError extends Error {
  /** @param {{code: string, message: string, line?: number | null, column?: number | null, ran?: number | null}} error */
  constructor({ code, message, line = null, column = null, ran = null }) {
    super(message);
    this.name = "WeirError";
    /** The server's, or `"unreachable"`. */
    this.code = code;
    this.line = line;
    this.column = column;
    /** How many statements of a script ran before the one that failed. Null if that is not known. */
    this.ran = ran;
  }
}

/** @type {(a: any, b: any) => number} */
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/** @type {(a: number | string, b: number | string) => number} Exact also for quoted numbers of one type. NaN is the greatest. */
function compareNumbers(a, b) {
  if (a === b) return 0;
  if (a === "NaN" || b === "NaN") return a === "NaN" ? 1 : -1;
  const digits = (/** @type {number | string} */ number) => BigInt(String(number).replace(".", ""));
  return compare(Number(a), Number(b)) || (typeof a === "string" ? compare(digits(a), digits(b)) : 0);
}

/** @type {(a: string, b: string) => number} By code point, as the server does. */
function compareTexts(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) ++at;
  return compare(a.codePointAt(at) ?? -1, b.codePointAt(at) ?? -1);
}

/** @type {(a: string, b: string) => number} Their offsets can differ, and `Date` drops microseconds. */
const compareTimes = (a, b) =>
  (a.endsWith("Z") && b.endsWith("Z") ? 0 : compare(Date.parse(a), Date.parse(b))) || compare(a, b);

/**
 * Compares rows by one column, as SQL does.
 * @param {Column} column
 * @returns {(a: Row, b: Row) => number}
 */
export function comparingBy({ name, type }, descending = false, nullsFirst = !descending) {
  /** @type {(a: any, b: any) => number} */
  let values = (a, b) => compare(JSON.stringify(a), JSON.stringify(b));
  if (/^[A-Z]*INT$|^DECIMAL|^FLOAT|^DOUBLE/.test(type)) values = compareNumbers;
  if (type === "STRING") values = compareTexts;
  if (type.startsWith("TIMESTAMP")) values = compareTimes;
  return ({ [name]: a }, { [name]: b }) =>
    a === null || b === null
      ? (Number(b === null) - Number(a === null)) * (nullsFirst ? 1 : -1)
      : values(a, b) * (descending ? -1 : 1);
}

/**
 * Sorts the entries of a live table, each with its key, as its query has ordered them.
 * @param {[string, Entry][]} entries
 * @param {Pick<Layout, "columns" | "order">} layout
 */
export function inOrder(entries, { columns, order }) {
  if (entries[0]?.[1].sort !== undefined) return entries.sort(([, a], [, b]) => compare(a.sort, b.sort));
  const steps = order.map(({ column, descending, nulls_first: nullsFirst }) =>
    comparingBy(
      columns.find(({ name }) => name === column) ?? { name: String(column), type: "" },
      descending,
      nullsFirst,
    ),
  );
  if (steps.length === 0) return entries;
  return entries.sort(([, a], [, b]) => steps.reduce((outcome, step) => outcome || step(a.row, b.row), 0));
}

/** The rows of one subscription, as the server has them. */
export class LiveTable {
  /** @type {Column[]} */
  columns = [];
  /** @type {string[]} The columns that tell rows apart, if they are all selected. */
  key = [];
  /** @type {string | null} The column that says when a row is about. */
  time = null;
  /** @type {Order[]} */
  order = [];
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

  /** In the order of the query's `ORDER BY`, if it has one. */
  get rows() {
    return inOrder([...this.entries], this).map(([, entry]) => entry.row);
  }

  /** @param {...string} names */
  sortedBy(...names) {
    const steps = names.map((name) =>
      comparingBy(this.columns.find((column) => column.name === name) ?? { name, type: "" }),
    );
    return this.rows.sort((a, b) => steps.reduce((outcome, step) => outcome || step(a, b), 0));
  }
}

/** Applies the messages of one subscription to its table. */
class Feed {
  /** @type {string | undefined} */
  #cursor;
  /** @type {Partial<Layout>} */
  #layout = {};
  /** @type {string[]} The notices of the "subscribed" message, which hold for the whole subscription. */
  #notices = [];
  /** @type {Map<string, Entry> | null} Collects the rows until "ready". Meanwhile the table keeps its old rows. */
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
    const { view, sql, params, last, tail, from } = this.#target;
    return { type: "subscribe", view, sql, params, last, tail, from, after: this.#cursor, corrections: "marked" };
  }

  /** @param {any} message */
  take(message) {
    const table = this.table;
    if (message.type === "subscribed") {
      const { columns, key, time, order } = message;
      this.#layout = { columns, key, time, order };
      this.#coming = new Map(table.entries);
      table.notices = this.#notices = message.notices ?? [];
    } else if (message.type === "reset") {
      this.#coming = new Map();
    } else if (message.type === "ready") {
      Object.assign(table, this.#layout, { entries: this.#coming, status: "live", watermark: message.watermark });
      this.#coming = null;
      this.#cursor = message.cursor;
      this.#listener(table, []);
    } else if (message.type === "changes") {
      this.#apply(message);
    } else if (message.type === "error") {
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
    for (const { key, row, final = false, sort } of changes) {
      if (row) entries.set(key, sort === undefined ? { row, final } : { row, final, sort });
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
 * Returns the milliseconds to wait before a retry. They grow with each failure, and vary so that clients do not all
 * come back at once.
 * @param {number} failures
 */
function pauseAfter(failures) {
  return 100 * 2 ** Math.min(failures, 5) * (0.5 + Math.random() / 2);
}

/** @param {unknown} value The server reads these from strings. */
const hasNoJson = (value) => typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
/** @param {unknown} message */
const jsonOf = (message) => JSON.stringify(message, (_, value) => (hasNoJson(value) ? String(value) : value));

/** The token in use. */
class Tokens {
  #source;
  /** @type {Promise<string | undefined> | undefined} */
  #latest;

  /** @param {Options["token"]} source */
  constructor(source) {
    this.#source = source;
  }

  get canRenew() {
    return typeof this.#source === "function";
  }

  /** Whether `get` would give a token that was fetched earlier, and so may have expired. */
  get hasOld() {
    return this.canRenew && this.#latest !== undefined;
  }

  get() {
    const source = this.#source;
    this.#latest ??= (async () => (typeof source === "function" ? source() : source))().catch((cause) => {
      this.forget();
      throw new WeirError({ code: "unreachable", message: `no token could be had: ${cause?.message ?? cause}` });
    });
    return this.#latest;
  }

  forget() {
    this.#latest = undefined;
  }
}

/** @param {{code: string} | undefined} error */
const isAboutToken = (error) => error?.code === "unauthorized" || error?.code === "token_expired";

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
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #renewal;
  /** Whether the socket has sent its token, and so may send all else. */
  #isGreeted = false;
  #url;
  #options;
  #tokens;

  /**
   * @param {string} url
   * @param {Options} options
   * @param {Tokens} tokens
   */
  constructor(url, options, tokens) {
    this.#tokens = tokens;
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
    if (this.#isGreeted && this.#socket?.readyState === 1) this.#socket.send(jsonOf(message));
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
    const hasOldToken = this.#tokens.hasOld;
    socket.onopen = async () => {
      if (await this.#authenticate(socket)) this.#feeds.forEach((feed, id) => this.#subscribe(id, feed));
      else if (this.#socket === socket) this.#reconnect();
    };
    socket.onmessage = (event) => {
      const message = JSON.parse(event.data);
      this.#expectMessage();
      if (
        message.error?.code === "token_expired" ? this.#tokens.canRenew : isAboutToken(message.error) && hasOldToken
      ) {
        this.#tokens.forget();
        return this.#reconnect();
      }
      this.#failures = 0;
      if (message.id === "token" && message.expires_in_ms !== undefined) this.#renewIn(message.expires_in_ms * 0.75);
      const isForAll = isAboutToken(message.error) && !this.#feeds.has(message.id);
      for (const feed of isForAll ? [...this.#feeds.values()] : [this.#feeds.get(message.id)]) feed?.take(message);
    };
    socket.onerror = socket.onclose = () => this.#reconnect();
    this.#expectMessage();
  }

  /**
   * Returns whether the token was sent. The answer to the ping says when the token expires, by the server's clock.
   * @param {WebSocket} socket
   */
  async #authenticate(socket) {
    const token = await this.#tokens.get().catch(() => null);
    if (token === null || this.#socket !== socket) return false;
    this.#isGreeted = true;
    if (token) this.#send({ type: "auth", token });
    if (this.#tokens.canRenew) this.#send({ type: "ping", id: "token" });
    return true;
  }

  /** @param {number} ms */
  #renewIn(ms) {
    const socket = this.#socket;
    const renew = async () => {
      this.#tokens.forget();
      if (socket && !(await this.#authenticate(socket)) && this.#socket === socket) this.#renewIn(1000);
    };
    clearTimeout(this.#renewal);
    this.#renewal = setTimeout(renew, Math.min(Math.max(ms, 200), 2 ** 31 - 1));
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
    clearTimeout(this.#renewal);
    this.#isGreeted = false;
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

export class Weir {
  #url;
  #options;
  #tokens;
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
    this.#tokens = new Tokens(options.token);
    this.#channel = new Channel(`${this.#url.replace(/^http/, "ws")}/v1/ws`, options, this.#tokens);
  }

  /**
   * Runs a script, and gives one result a statement. Aborting it cancels the query on the server too.
   * @param {string} sql
   * @param {{params?: unknown[], signal?: AbortSignal}} [options] `params` are the values of `$1`, `$2` and so on.
   * @returns {Promise<Result[]>}
   */
  async query(sql, { params, signal } = {}) {
    const path = this.#options.numbers ? "/v1/sql?numbers=string" : "/v1/sql";
    return (await this.#post(path, params ? jsonOf({ sql, params }) : sql, {}, signal)).results;
  }

  /**
   * Finds the statements of a script, and throws for the mistakes in it that show without running any.
   * @param {string} sql
   * @param {{signal?: AbortSignal}} [options]
   * @returns {Promise<Statement[]>} Their places count the script's code points from 0.
   */
  async check(sql, { signal } = {}) {
    return (await this.#post("/v1/check", sql, {}, signal)).statements;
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
    const body = typeof rows === "string" || rows instanceof Blob ? rows : jsonOf(rows);
    const key = idempotencyKey ?? [Date.now(), Math.random(), Math.random()].join("-");
    const deadline = Date.now() + retryForMs;
    for (let failures = 0; ; ++failures) {
      try {
        return await this.#post(path, body, { "Idempotency-Key": key }, signal);
      } catch (error) {
        const mayPass =
          error instanceof WeirError &&
          /^(unreachable|busy|cancelled|disk_full|storage_error|scope_limit)$/.test(error.code);
        if (!mayPass || Date.now() >= deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, pauseAfter(failures)));
      }
    }
  }

  /**
   * Finds the columns of some JSON or CSV, and the options that a stream needs to read it.
   * @param {string | Blob} text
   * @param {{options?: Record<string, string>, signal?: AbortSignal}} [how] `options` are those that are known already.
   * @returns {Promise<Input>}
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
   * @returns {Promise<any>}
   */
  async #post(path, body, headers, signal, hasOldToken = this.#tokens.hasOld) {
    const { fetch = globalThis.fetch } = this.#options;
    const token = await this.#tokens.get();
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
    if (!reply.error) return reply;
    if (!isAboutToken(reply.error) || !hasOldToken || reply.ran)
      throw new WeirError({ ...reply.error, ran: reply.results ? null : (reply.ran ?? 0) });
    // A request with a wrong token has done nothing, so it can be made again.
    this.#tokens.forget();
    return this.#post(path, body, headers, signal, false);
  }
}
