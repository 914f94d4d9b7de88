// A row of figures, each perhaps a link to what it counts.

import { h, setText } from "../dom.js";

/** @typedef {{label: string, value: string, href?: string, tone?: "warn" | "bad" | false}} Stat */

export class Stats {
  element = h("div", { class: "stats" });

  /** @param {Stat[]} stats The same ones each time. */
  show(stats) {
    stats.forEach(({ label, value, href, tone }, index) => {
      const box =
        this.element.children[index] ??
        this.element.appendChild(h(href ? "a" : "div", { href }, h("span", {}, label), h("strong")));
      box.className = `stat ${tone || ""}`;
      setText(box.children[1], value);
    });
  }
}
