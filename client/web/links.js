// The console's addresses. All of a page's state is after the #, so no server or proxy logs it.

/**
 * @param {string} page
 * @param {Record<string, string | undefined>} [parameters]
 */
export function link(page, parameters = {}) {
  const query = String(
    new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : []))),
  );
  return `#/${page}${query && `?${query}`}`;
}

/**
 * @param {string} name
 * @param {string} [tab]
 */
export const objectLink = (name, tab) => link("object", { name, tab });

export function present() {
  const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * Changes the address without opening the page again.
 * @param {Record<string, string | undefined>} changes
 */
export function amend(changes) {
  const { page, parameters } = present();
  history.replaceState(history.state, "", link(page, { ...parameters, ...changes }));
}
