/**
 * Compares rows by one column, as SQL does.
 * @param {Column} column
 * @returns {(a: Row, b: Row) => number}
 */
export function comparingBy({ name, type }: Column, descending?: boolean, nullsFirst?: boolean): (a: Row, b: Row) => number;
/**
 * Sorts the entries of a live table, each with its key, as its query has ordered them.
 * @param {[string, Entry][]} entries
 * @param {Pick<Layout, "columns" | "order">} layout
 */
export function inOrder(entries: [string, Entry][], { columns, order }: Pick<Layout, "columns" | "order">): [string, Entry][];
export class WeirError extends Error {
    /** @param {{code: string, message: string, line?: number | null, column?: number | null, ran?: number | null}} error */
    constructor({ code, message, line, column, ran }: {
        code: string;
        message: string;
        line?: number | null;
        column?: number | null;
        ran?: number | null;
    });
    /** The server's, or `"unreachable"`. */
    code: string;
    line: number | null;
    column: number | null;
    /** How many statements of a script ran before the one that failed. Null if that is not known. */
    ran: number | null;
}
/** The rows of one subscription, as the server has them. */
export class LiveTable {
    /** @param {() => void} close */
    constructor(close: () => void);
    /** @type {Column[]} */
    columns: Column[];
    /** @type {string[]} The columns that tell rows apart, if they are all selected. */
    key: string[];
    /** @type {string | null} The column that says when a row is about. */
    time: string | null;
    /** @type {Order[]} */
    order: Order[];
    /** @type {Map<string, Entry>} By an opaque key. */
    entries: Map<string, Entry>;
    /** @type {"connecting" | "live" | "reconnecting" | "failed" | "closed"} Unless it is live, the rows may be old. */
    status: "connecting" | "live" | "reconnecting" | "failed" | "closed";
    /** @type {string | null} */
    watermark: string | null;
    /** @type {string[]} */
    notices: string[];
    /** @type {WeirError | null} */
    error: WeirError | null;
    /** Ends the subscription. */
    close: () => void;
    /** In the order of the query's `ORDER BY`, if it has one. */
    get rows(): Row[];
    /** @param {...string} names */
    sortedBy(...names: string[]): Row[];
}
export class Weir {
    /**
     * @param {string | URL} [url] By default the server that this module came from, or else the usual local one.
     * @param {Options} [options]
     */
    constructor(url?: string | URL, options?: Options);
    /**
     * Runs a script, and gives one result a statement. Aborting it cancels the query on the server too.
     * @param {string} sql
     * @param {{params?: unknown[], signal?: AbortSignal}} [options] `params` are the values of `$1`, `$2` and so on.
     * @returns {Promise<Result[]>}
     */
    query(sql: string, { params, signal }?: {
        params?: unknown[];
        signal?: AbortSignal;
    }): Promise<Result[]>;
    /**
     * Finds the statements of a script, and throws for the mistakes in it that show without running any.
     * @param {string} sql
     * @param {{signal?: AbortSignal}} [options]
     * @returns {Promise<Statement[]>} Their places count the script's code points from 0.
     */
    check(sql: string, { signal }?: {
        signal?: AbortSignal;
    }): Promise<Statement[]>;
    /**
     * Stores all of the rows or none. While the server is away it tries again, which cannot store them twice.
     * @param {string} stream
     * @param {Row[] | string | Blob} rows Objects, or JSON or CSV as text or as a file.
     * @param {{partition?: string, idempotencyKey?: string, retryForMs?: number, signal?: AbortSignal}} [options]
     * @returns {Promise<Receipt>}
     */
    send(stream: string, rows: Row[] | string | Blob, { partition, idempotencyKey, retryForMs, signal }?: {
        partition?: string;
        idempotencyKey?: string;
        retryForMs?: number;
        signal?: AbortSignal;
    }): Promise<Receipt>;
    /**
     * Finds the columns of some JSON or CSV, and the options that a stream needs to read it.
     * @param {string | Blob} text
     * @param {{options?: Record<string, string>, signal?: AbortSignal}} [how] `options` are those that are known already.
     * @returns {Promise<Input>}
     */
    describe(text: string | Blob, { options, signal }?: {
        options?: Record<string, string>;
        signal?: AbortSignal;
    }): Promise<Input>;
    /**
     * Keeps a table equal to a view or a query, through lost connections and restarts of the server.
     * @param {string | Target} target A string is the name of a view.
     * @param {Listener} [listener] Called when the table's rows, watermark or status have changed.
     * @returns {LiveTable}
     */
    subscribe(target: string | Target, listener?: Listener): LiveTable;
    /** Ends every subscription. */
    close(): void;
    #private;
}
export type Row = Record<string, any>;
export type Column = {
    name: string;
    type: string;
};
/**
 * A null column is not selected.
 */
export type Order = {
    column: string | null;
    descending: boolean;
    nulls_first: boolean;
};
export type Layout = {
    columns: Column[];
    /**
     * The columns that tell rows apart, if they are all selected.
     */
    key: string[];
    /**
     * The column that says when a row is about.
     */
    time: string | null;
    order: Order[];
};
export type Result = Layout & {
    rows: Row[];
    notices: string[];
};
export type Entry = {
    row: Row;
    final: boolean;
    sort?: string;
};
export type Statement = {
    start: number;
    end: number;
    kind: "select" | "subscribe" | "set" | "read" | "write";
    stream: string | null;
};
export type Offer = {
    column: string;
    meaning: string;
    type: string;
    options: Record<string, string>;
};
export type Input = {
    columns: Column[];
    options?: Record<string, string>;
    notices?: string[];
    offers?: Offer[];
};
export type Change = {
    op: "insert" | "update" | "delete";
    key: string;
    row?: Row;
    final?: boolean;
    sort?: string;
    correction?: boolean;
};
export type Listener = (table: LiveTable, changes: Change[]) => void;
export type Receipt = {
    accepted: number;
    duplicates: number;
    rejected: number;
    errors: {
        line: number;
        message: string;
    }[];
    notices?: string[] | undefined;
};
export type Target = {
    /**
     * A view, a stream or `LATE(view)`.
     */
    view?: string | undefined;
    /**
     * A `SELECT`, in place of a view.
     */
    sql?: string | undefined;
    /**
     * The values of its `$1`, `$2` and so on.
     */
    params?: unknown[] | undefined;
    /**
     * Keeps only so many of the last rows.
     */
    tail?: number | undefined;
    /**
     * Such as `"1 h"`: only windows that end within that long of the watermark.
     */
    last?: string | undefined;
    /**
     * Skips the rows that a stream already has.
     */
    from?: "now" | undefined;
    /**
     * With more, the table fails, and does not fill the memory.
     */
    maxRows?: number | undefined;
};
export type Options = {
    /**
     * A function is asked again before its token expires.
     */
    token?: string | (() => string | Promise<string>) | undefined;
    /**
     * Gives `BIGINT` and `DECIMAL` values as strings, so that none is rounded.
     */
    numbers?: "string" | undefined;
    /**
     * For Node before 22, which has none of its own.
     */
    WebSocket?: {
        new (url: string | URL, protocols?: string | string[]): WebSocket;
        prototype: WebSocket;
        readonly CONNECTING: 0;
        readonly OPEN: 1;
        readonly CLOSING: 2;
        readonly CLOSED: 3;
    } | undefined;
    fetch?: typeof fetch | undefined;
};
