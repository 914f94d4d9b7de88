import { Weir } from "weir-client";

/** The client calls this at the start, and again before each token expires. */
async function token() {
  const reply = await fetch("/token", { headers: { Login: location.hash.slice(1) } });
  if (!reply.ok) throw new Error("you are not signed in");
  return reply.text();
}

const weir = new Weir(undefined, { token, numbers: "string" });

// Neither the query nor the row names the shop, because the token does.
weir.subscribe({ sql: "SELECT product, total FROM takings ORDER BY total DESC LIMIT 5" }, (table) => {
  document.getElementsByTagName("p")[0].textContent = table.error?.message ?? table.status;
  const items = table.rows.map(({ product, total }) =>
    Object.assign(document.createElement("li"), { textContent: `${product}: ${total}` }),
  );
  document.getElementsByTagName("ol")[0].replaceChildren(...items);
});

document.getElementsByTagName("button")[0].onclick = () => weir.send("sales", [{ product: "coffee", amount: 3.5 }]);
