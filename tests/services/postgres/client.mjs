// Prints what node-postgres gets from the database at the URL that is its argument.
import { createRequire } from "node:module";

const { Client } = createRequire(import.meta.url)("pg");
const client = new Client(process.argv[2]);
await client.connect();

async function show(query, values) {
  try {
    const { command, rowCount, fields, rows } = await client.query(query, values);
    console.log(JSON.stringify([command, rowCount, fields.map((field) => [field.name, field.dataTypeID]), rows]));
  } catch (error) {
    console.log(JSON.stringify([error.code, error.code.startsWith("42") && error.position]));
  }
}

const noon = new Date("2026-05-01T12:00:00.250Z");
await show("SELECT * FROM things ORDER BY id");
await show("INSERT INTO things (id, ok, big, price, name, ts, tags, doc) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", [
  10,
  true,
  9007199254740993n,
  "12.34",
  "x'); DROP TABLE things; --",
  noon,
  ["a b", null, 'c"d'],
  { a: [1, 2] },
]);
await show("SELECT * FROM things WHERE id = $1", [10]);
await show("SELECT id FROM things WHERE id = ANY($1) ORDER BY id LIMIT $2", [[1, 2, 10], 2]);
await show("SELECT $1::int + 1 AS next, $2 AS word, count(*) FROM things WHERE ts >= $3", [41, "hi", noon]);
for (const id of [1, 2, 99]) await show({ name: "by-id", text: "SELECT name FROM things WHERE id = $1", values: [id] });
await show({ text: "SELECT id FROM things ORDER BY id", rows: 3 });
await show("SELECT id FROM things WHERE id = $1", ["many"]);
await show("SELECT id, colour FROM things");
await show("BEGIN");
await show("UPDATE things SET price = price * $1 WHERE id < $2", [2, 3]);
await show("DELETE FROM things WHERE name LIKE $1", ["x%"]);
await show("COMMIT");
await show("SELECT id, price FROM things ORDER BY id");
await client.end();
