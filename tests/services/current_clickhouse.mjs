// A current ClickHouse, as the package chdb embeds it, behind as much of the HTTP interface as a sink uses.
// Usage: node current_clickhouse.mjs PORT FOLDER
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const { Session } = createRequire(import.meta.url)("chdb");
const session = new Session(process.argv[3]);

createServer(async (request, response) => {
  const sql = await text(request);
  try {
    response.end(session.query(sql, sql.match(/ FORMAT (\w+)$/)?.[1] ?? "TabSeparated"));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
