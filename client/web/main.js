// Starts the console: its frame, and the page that the address names.

import { catalog } from "./catalog.js";
import { fill } from "./dom.js";
import { present } from "./links.js";
import { dashboardPage } from "./pages/dashboard.js";
import { healthPage } from "./pages/health.js";
import { failedLoads, loadPage, takeDroppedFiles } from "./pages/load.js";
import { metricsPage } from "./pages/metrics.js";
import { objectPage } from "./pages/object.js";
import { queryPage } from "./pages/query.js";
import { recall, remember } from "./stored.js";
import { askForToken, storedToken, useToken } from "./token.js";
import { showCatalog } from "./widgets/catalog_list.js";

/** @typedef {(root: HTMLElement, parameters: Record<string, string>, signal: AbortSignal) => void} Page */

/** @type {Map<string, [string, Page]>} */
const PAGES = new Map([
  ["query", ["Query", queryPage]],
  ["load", ["Load", loadPage]],
  ["health", ["Health", healthPage]],
  ["metrics", ["Metrics", metricsPage]],
  ["object", ["", objectPage]],
]);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let leaving = new AbortController();

/** @param {boolean} isOpen */
function openMenu(isOpen) {
  byId("menu").setAttribute("aria-expanded", String(isOpen));
  byId("catalog").classList.toggle("open", isOpen);
}

function openPage() {
  const { page, parameters } = present();
  const [title, show] = PAGES.get(page) ?? ["Dashboard", dashboardPage];
  leaving.abort();
  leaving = new AbortController();
  document.title = `${title || parameters.name} · Weir`;
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.textContent === title ? "page" : null;
  openMenu(false);
  const hadFocus = byId("page").contains(document.activeElement);
  show(fill(byId("page")), parameters, leaving.signal);
  if (hadFocus && document.activeElement === document.body) byId("page").focus({ preventScroll: true });
}

/** @param {string} scheme Empty follows the system. */
function useScheme(scheme) {
  document.documentElement.style.colorScheme = scheme;
  remember("scheme", scheme);
  dispatchEvent(new Event("weir-theme"));
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", () => useScheme(""));
useScheme(recall("scheme", ""));
byId("theme").addEventListener("click", () =>
  useScheme(document.documentElement.style.colorScheme ? "" : systemIsDark.matches ? "light" : "dark"),
);
byId("menu").addEventListener("click", () => openMenu(!byId("catalog").classList.contains("open")));
byId("skip").addEventListener("click", () => byId("page").focus());
byId("sign-out").hidden = !storedToken();
byId("sign-out").addEventListener("click", () => useToken(""));
catalog.addEventListener("change", () => {
  byId("lost").hidden = catalog.isReachable;
  document.body.classList.toggle("stale", !catalog.isReachable);
  if (catalog.refusal) askForToken(catalog.refusal);
});
byId("lost").after(failedLoads);
takeDroppedFiles();
addEventListener("hashchange", () => {
  openPage();
  scrollTo(0, 0);
});

catalog.start();
showCatalog(byId("catalog"));
openPage();
