// A current ClickHouse, as the package chdb embeds it, behind as much of the HTTP interface as a sink uses.
// Usage: node current_clickhouse.mjs PORT FOLDER
//
// A PUT chooses one of the ways in which ClickHouse's manual says that a server may behave:
// - /fail-late: an insert, or a read of a table's rows, has the status 200 and then an exception in its body.
// - /async-insert: an insert is acknowledged and then lost, unless the request says to wait for it.
// - /well: neither.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const { Session } = createRequire(import.meta.url)("chdb");
const session = new Session(process.argv[3]);
let behaviour = "/well";

createServer(async (request, response) => {
  const sql = await text(request);
  const inserts = sql.startsWith("INSERT");
  if (request.method === "PUT") behaviour = request.url;
  if (behaviour === "/fail-late" && (inserts || sql.includes("FROM `out`")))
    return response.end("Code: 241. DB::Exception: Memory limit (total) exceeded. (MEMORY_LIMIT_EXCEEDED)\n");
  const isLost = behaviour === "/async-insert" && inserts && !request.url.includes("wait_for_async_insert=1");
  if (isLost || request.method === "PUT") return response.end();
  try {
    response.end(session.query(sql, sql.match(/ FORMAT (\w+)$/)?.[1] ?? "TabSeparated"));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
