import assert from "node:assert/strict";
import { test } from "node:test";

import { statementsOf } from "../../client/web/sql_text.js";

test("a backslash escapes a quote only in a string that starts with E", () => {
  const words = statementsOf(String.raw`SELECT E'\';'; SHOW like'\'; END`).map(({ word }) => word);
  assert.deepEqual(words, ["SELECT", "SHOW", "END"]);
});
