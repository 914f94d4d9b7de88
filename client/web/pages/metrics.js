// What Prometheus would be told. A plain link to that would not carry the token.

import { h, setText } from "../dom.js";
import { storedToken } from "../token.js";

/** @type {import("../main.js").Page} */
export function metricsPage(root, _, signal) {
  const text = h("pre", { class: "card metrics" });
  const token = storedToken();
  root.append(
    h("div", { class: "heading" }, h("h1", {}, "Metrics"), h("span", { class: "faint" }, "as /metrics gives them")),
    text,
  );
  fetch("metrics", { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} })
    .then((reply) => reply.text())
    .then(
      (body) => setText(text, body),
      () => setText(text, "The server does not answer."),
    );
}
