// Runs the real program, named by $WEIR, and finds the tools that ./run has installed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const tool = createRequire(join(ROOT, ".tools/package.json"));
export const PATIENCE = 1000 * (process.env.WEIR_PATIENCE ?? 60);

export const WEIR = process.env.WEIR ?? join(ROOT, "build/weir");

export async function serve(test, command = "serve", variables = {}, flags = []) {
  const folder = mkdtempSync(join(tmpdir(), "weir-test-"));
  let child;
  const server = {
    folder,
    url: "http://127.0.0.1:0",
    async start() {
      child = spawn(WEIR, [command, "--listen", new URL(server.url).host, ...flags], {
        cwd: folder,
        env: { ...process.env, ...variables },
        stdio: ["ignore", "pipe", "ignore"],
      });
      server.url = (await once(createInterface(child.stdout), "line"))[0].replace("listening on ", "");
    },
    signal: (name) => child.kill(name),
    async stop(signal = "SIGTERM") {
      if (!child.kill(signal)) return;
      const [status] = await once(child, "exit");
      if (signal === "SIGTERM") assert.equal(status, 0, "the server did not stop cleanly");
    },
    async sql(body) {
      const headers = { Authorization: `Bearer ${variables.WEIR_TOKEN}` };
      const reply = await (await fetch(`${server.url}/v1/sql`, { method: "POST", body, headers })).json();
      if (reply.error) throw new Error(reply.error.message);
      return reply.results.at(-1).rows;
    },
  };
  await server.start();
  test.after(async () => {
    server.signal("SIGCONT");
    await server.stop();
    rmSync(folder, { recursive: true });
  });
  return server;
}

/** Runs `check` until it no longer throws. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Gives the paths of a certificate for 127.0.0.1 that is its own authority, and of its key. */
export function makeCertificate(test) {
  const folder = mkdtempSync(join(tmpdir(), "weir-test-"));
  test.after(() => rmSync(folder, { recursive: true }));
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=weir -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} -out cert.pem -keyout key.pem`.split(" "), { cwd: folder, stdio: "ignore" });
  return [join(folder, "cert.pem"), join(folder, "key.pem")];
}
