// Makes SQL text. What a script means is for the server to say.

/**
 * Returns the script with spaces in place of these statements, so that errors in the others keep their places.
 * @param {string} script
 * @param {import("../js/weir.js").Statement[]} statements
 */
export function without(script, statements) {
  const characters = [...script];
  for (const { start, end } of statements)
    for (let at = start; at < end; ++at) if (characters[at] !== "\n") characters[at] = " ";
  return characters.join("");
}

/** @param {string} text */
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
/** @param {string} name */
export const quoted = (name) => `\`${name.replaceAll("`", "``")}\``;
