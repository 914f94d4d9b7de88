// What the console must know of SQL without asking the server: where statements end, and how to quote.

/** @typedef {{start: number, end: number, word: string}} Statement */

/**
 * Cuts at the semicolons outside quotes and comments. `word` is each one's first, in capitals.
 * @param {string} script
 */
export function statementsOf(script) {
  /** @type {Statement[]} */
  const statements = [];
  /** @type {Statement | null} */
  let open = null;
  const tokens = /--[^\n]*|\/\*[^]*?\*\/|[eE](?:'(?:\\[^]|[^'\\])*')+|'[^']*'|"[^"]*"|`[^`]*`|\w+|\S/g;
  for (const { 0: token, index } of script.matchAll(tokens)) {
    if (token === ";") open = null;
    else if (token.startsWith("--") || token.startsWith("/*")) continue;
    else if (open) open.end = index + token.length;
    else statements.push((open = { start: index, end: index + token.length, word: token.toUpperCase() }));
  }
  return statements;
}

/** @param {Statement} statement */
export const isQuery = ({ word }) => ["SELECT", "WITH", "SUBSCRIBE"].includes(word);

/**
 * Whether running it can change nothing, so that a link may do so unasked.
 * @param {string} script
 */
export const onlyReads = (script) =>
  statementsOf(script).every(
    (each) => isQuery(each) || ["SET", "SHOW", "DESCRIBE", "EXPLAIN", "SUMMARIZE"].includes(each.word),
  );

/**
 * With spaces in place of these statements, so that errors in the others keep their places.
 * @param {string} script
 * @param {Statement[]} statements
 */
export function without(script, statements) {
  return statements.reduceRight(
    (text, { start, end }) => text.slice(0, start) + text.slice(start, end).replace(/[^\n]/gu, " ") + text.slice(end),
    script,
  );
}

/** @typedef {{term: string, direction: number}} Order */

/**
 * The first key of the ORDER BY before a query's last LIMIT, if that is a name or a position.
 * @param {string} query
 * @returns {Order | undefined}
 */
export function leadingOrder(query) {
  const clause =
    query
      .split(/\bORDER\s+BY\s+/i)
      .slice(1)
      .at(-1) ?? "";
  const [, term, way] = /^(?:\w+\.)?[`"]?(\w+)[`"]?(\s+DESC)?[\s,][^]*LIMIT\s+\d+[\s;]*$/i.exec(clause) ?? [];
  return term === undefined ? undefined : { term, direction: way ? -1 : 1 };
}

/**
 * The name of the first stream that it creates.
 * @param {string} script
 */
export function createdStream(script) {
  const creation = /^CREATE\s+(?:STREAM|TABLE)\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:([`"])((?:(?!\1)[^]|\1\1)+)\1|([^\s(]+))/i;
  const found = statementsOf(script)
    .map(({ start }) => creation.exec(script.slice(start)))
    .find(Boolean);
  return found?.[3] ?? found?.[2].replaceAll(found[1].repeat(2), found[1]);
}

/** @param {string} text */
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
/** @param {string} name */
export const quoted = (name) => `\`${name.replaceAll("`", "``")}\``;
