// The client as npm installs it, with its hook for React.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, eventually, serve, tool } from "./harness.mjs";

test("the package has its types, and its hook follows a query until the component goes", async (t) => {
  const server = await serve(t);
  const run = (program, ...words) => execFileSync(program, words, { cwd: server.folder, encoding: "utf8" });
  const source = join(server.folder, "source");
  cpSync(`${ROOT}/client/js`, source, { recursive: true });
  run("npm", "install", "--install-links", "--prefix=.", "--offline", "--silent", source);
  rmSync(source, { recursive: true });
  symlinkSync(`${ROOT}/.tools/node_modules/react`, join(server.folder, "node_modules/react"));
  const exports = 'export { Weir } from "weir-client";\nexport { useLiveRows } from "weir-client/react";\n';
  writeFileSync(join(server.folder, "app.mjs"), exports);
  writeFileSync(join(server.folder, "typed.mts"), exports);
  run(`${ROOT}/.tools/node_modules/.bin/tsc`, "--strict", "--noEmit", "--module", "nodenext", "typed.mts");

  const { Weir, useLiveRows } = await import(join(server.folder, "app.mjs"));
  const [{ createElement }, { create }] = [tool("react"), tool("react-test-renderer")];
  const weir = new Weir(server.url, { WebSocket: globalThis.WebSocket ?? tool("ws") });
  t.after(() => weir.close());
  const sql = "SELECT v FROM s WHERE v > $1 ORDER BY v DESC LIMIT 2";
  const List = ({ least }) =>
    useLiveRows(weir, { sql, params: [least] })
      .rows.map(({ v }) => v)
      .join();
  await server.sql("CREATE STREAM s (v INT); INSERT INTO s VALUES (1), (9)");
  const root = create(createElement(List, { least: 0 }));
  await eventually(() => assert.equal(root.toJSON(), "9,1"));
  await server.sql("INSERT INTO s VALUES (10)");
  await eventually(() => assert.equal(root.toJSON(), "10,9"));
  root.update(createElement(List, { least: 9 }));
  await eventually(() => assert.equal(root.toJSON(), "10"));
  root.unmount();
  await eventually(async () =>
    assert.match(await (await fetch(`${server.url}/metrics`)).text(), /^weir_subscriptions 0$/m),
  );
});
