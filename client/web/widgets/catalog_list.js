// The list of streams, views and sinks beside every page.

import { catalog, isTroubled } from "../catalog.js";
import { fill, h } from "../dom.js";
import { objectLink, present } from "../links.js";

/** @param {import("../catalog.js").CatalogObject} object */
function item({ name, columns }) {
  const list = h(
    "dl",
    { hidden: true },
    columns.flatMap((column) => [h("dt", {}, column.name), h("dd", { title: column.type }, column.type)]),
  );
  const toggle = h("button", { class: "twisty", "aria-expanded": "false", "aria-label": `Columns of ${name}` });
  toggle.addEventListener("click", () => {
    list.hidden = !list.hidden;
    toggle.ariaExpanded = String(!list.hidden);
  });
  return h("li", {}, h("div", {}, toggle, h("a", { href: objectLink(name) }, name)), list);
}

/** @param {HTMLElement} root */
export function showCatalog(root) {
  let outline = "";
  const update = () => {
    if (outline !== catalog.outline) {
      outline = catalog.outline;
      fill(
        root,
        ["Stream", "View", "Sink"].map((title) => {
          const objects = catalog.objects.filter(({ kind }) => kind.endsWith(title.toLowerCase()));
          return h(
            "section",
            {},
            h("h2", {}, `${title}s`),
            objects.length > 0 ? h("ul", {}, objects.map(item)) : h("p", { class: "faint" }, "None yet"),
          );
        }),
      );
    }
    const { page, parameters } = present();
    for (const link of root.querySelectorAll("a")) {
      const object = catalog.named(link.textContent ?? "");
      link.ariaCurrent = page === "object" && parameters.name === object?.name ? "page" : null;
      link.classList.toggle("troubled", Boolean(object && isTroubled(object)));
    }
  };
  catalog.watch(update);
  addEventListener("hashchange", update);
}
