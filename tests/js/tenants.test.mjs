// examples/tenants in a browser: over TLS, from another origin, through renewals and a restart.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { launch, open } from "./browser.mjs";
import { ROOT, WEIR, eventually, makeCertificate, serve } from "./harness.mjs";

const browser = await launch();
after(() => browser.close());

const lists = (page, items) =>
  eventually(async () => assert.deepEqual(await page.locator("li").allTextContents(), items));

test("each shop sees its own sales", async (t) => {
  const [cert, key] = makeCertificate(t);
  const example = `${ROOT}/examples/tenants`;
  const secrets = { WEIR_TOKEN: "owner", WEIR_SIGNING_KEY: "k".repeat(32) };
  const server = await serve(t, "serve", secrets, [
    "--tls-cert",
    cert,
    "--tls-key",
    key,
    "--init",
    `${example}/schema.sql`,
  ]);
  const env = { ...process.env, ...secrets, WEIR_URL: server.url, WEIR_CA_FILE: cert };
  const sell = (input) => execFileSync(WEIR, ["send", "sales"], { env, input, stdio: "pipe" });
  const flags = ["--weir", server.url, "--port", "0", "--cert", cert, "--key", key, "--lifetime", "4"];
  const backend = spawn("/usr/bin/python3", [`${example}/backend.py`, ...flags], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  t.after(() => backend.kill());
  const links = [];
  for await (const line of createInterface(backend.stdout)) if (links.push(line.split(" ")[1]) === 2) break;
  const [north, south] = await Promise.all(links.map((link) => open(t, browser, link, { ignoreHTTPSErrors: true })));

  sell("north,tea,3\nsouth,cake,9\nnorth,<b>jam</b>,1");
  await lists(north, ["tea: 3.00", "<b>jam</b>: 1.00"]);
  await north.getByRole("button").click();
  await lists(north, ["coffee: 3.50", "tea: 3.00", "<b>jam</b>: 1.00"]);

  for (let renewals = 0; renewals < 2; ++renewals) await north.waitForResponse("**/token");
  sell("north,tea,1");
  await lists(north, ["tea: 4.00", "coffee: 3.50", "<b>jam</b>: 1.00"]);
  await lists(south, ["cake: 9.00"]);

  north.tolerates = south.tolerates = /net::ERR_|WebSocket connection to .* failed|status of 401/;
  await server.stop("SIGKILL");
  await south.getByText("reconnecting").waitFor();
  await south.getByRole("button").click();
  await server.start();
  await lists(south, ["cake: 9.00", "coffee: 3.50"]);
  await north.getByText("live").waitFor();
  await lists(north, ["tea: 4.00", "coffee: 3.50", "<b>jam</b>: 1.00"]);
  await Promise.all([north.finish(), south.finish()]);
});
