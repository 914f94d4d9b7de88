// The connection to the server, and ways to keep asking it.

import { Weir, WeirError } from "../js/weir.js";
import { storedToken } from "./token.js";

const MOST_REPLY_BYTES = 64 * 2 ** 20;

/** @type {typeof fetch} A result too large for a browser is cancelled. */
async function boundedFetch(url, options) {
  const { body } = await fetch(url, options);
  const parts = [];
  let size = 0;
  for (const reader = /** @type {ReadableStream} */ (body).getReader(); ;) {
    const { done, value } = await reader.read();
    if (done) return new Response(new Blob(parts));
    parts.push(value);
    size += value.length;
    if (size <= MOST_REPLY_BYTES) continue;
    await reader.cancel();
    throw new WeirError({
      code: "limit_exceeded",
      message: "the result is too large for a browser; add a LIMIT, or use weir shell",
    });
  }
}

export const weir = new Weir(undefined, { token: storedToken(), numbers: "string", fetch: boundedFetch });

/**
 * Does `work` now and after each pause, while the page can be seen. A failure is shown by the banner, if it lasts.
 * @param {() => Promise<void>} work
 * @param {number} pauseMs
 * @param {AbortSignal} [signal]
 */
export async function repeat(work, pauseMs, signal) {
  while (!signal?.aborted) {
    await work().catch((error) => {
      if (!(error instanceof WeirError) && !signal?.aborted) reportError(error);
    });
    // A hidden page gets no frames.
    await new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), pauseMs));
  }
}

/**
 * Queries the system tables, without making the server read files only to count their rows.
 * @param {string} sql
 */
export const inspect = async (sql) => (await weir.query(`SET 'sys.count-files' = 'false'; ${sql}`)).slice(1);

/**
 * @param {string} sql
 * @param {(results: import("../js/weir.js").Result[]) => void} show
 * @param {AbortSignal} signal
 */
export function poll(sql, show, signal, pauseMs = 1000) {
  repeat(
    async () => {
      const results = await inspect(sql);
      if (!signal.aborted) show(results);
    },
    pauseMs,
    signal,
  );
}

/** Turns counters that are read now and then into rates. */
export class Rates {
  /** @type {Map<string, {time: number, value: number}[]>} */
  #readings = new Map();

  /**
   * Returns the counter's growth per second over its last few readings, or null until there are enough of them.
   * @param {string} key
   * @param {unknown} counter
   */
  of(key, counter) {
    const now = { time: performance.now(), value: Number(counter) };
    const earlier = (this.#readings.get(key) ?? []).filter(({ value }) => value <= now.value).slice(-10);
    this.#readings.set(key, [...earlier, now]);
    const [first] = earlier;
    return first && now.time - first.time > 300 ? (1000 * (now.value - first.value)) / (now.time - first.time) : null;
  }
}
