// What is failing, and what to do about each.

import { catalog, isTroubled } from "../catalog.js";
import { fill, h } from "../dom.js";
import { objectLink } from "../links.js";

/** @type {Record<string, string>} */
const SERVICES = {
  kafka: "Kafka",
  "upsert-kafka": "Kafka",
  redis: "Redis",
  clickhouse: "ClickHouse",
  postgres: "PostgreSQL",
  jdbc: "PostgreSQL",
  "postgres-cdc": "PostgreSQL",
  webhook: "the webhook's receiver",
};

/** @param {import("../catalog.js").CatalogObject} object */
function adviceFor({ kind, connector, status }) {
  if (kind === "materialized view")
    return "It takes no more rows. Mend the cause, and run CREATE OR REPLACE MATERIALIZED VIEW.";
  if (status.status === "held") return "It waits for you, and loses nothing meanwhile. Do what the error says.";
  if (status.status === "stopped") return "It writes no more. Mend the cause, and create it again.";
  const service = SERVICES[connector ?? ""];
  const check = service
    ? `Check that ${service} is running, and that the address and the login in the definition are right.`
    : "Check that its files are there, and that no other program locks them.";
  return `Weir tries again by itself, and goes on where it stopped. ${check}`;
}

/** @param {AbortSignal} signal */
export function problems(signal) {
  const list = h("div", { class: "stack", role: "region", "aria-label": "Problems" });
  let shown = "";
  catalog.watch(() => {
    const troubled = catalog.objects.filter(isTroubled);
    const texts = JSON.stringify(troubled.map(({ name, status }) => [name, status.status, status.last_error]));
    if (shown === texts) return;
    shown = texts;
    fill(
      list,
      troubled.map((object) =>
        h(
          "section",
          { class: "card problem" },
          h(
            "header",
            {},
            h("h2", {}, h("a", { href: objectLink(object.name, "sql") }, object.name)),
            h("span", { class: "tag" }, [object.connector, object.kind].filter(Boolean).join(" ")),
          ),
          h("pre", { class: "error" }, object.status.last_error),
          h("p", {}, adviceFor(object)),
        ),
      ),
    );
  }, signal);
  return list;
}
