// The token of a server that has them. It is kept for this tab alone, and is never part of an address.

import { h } from "./dom.js";

const KEY = "weir.token";

/** @returns {string | undefined} */
export function storedToken() {
  try {
    return sessionStorage.getItem(KEY) ?? undefined;
  } catch {
    return undefined;
  }
}

/** @param {string} token Empty signs out. */
export function useToken(token) {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
  location.reload();
}

/** @param {import("../js/weir.js").WeirError} refusal */
export function askForToken(refusal) {
  if (document.querySelector("dialog")) return;
  const input = h("input", {
    type: "password",
    name: "token",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
  });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    useToken(input.value.trim());
  };
  const why = refusal.code === "forbidden" ? "That token can only send rows." : "The server did not accept that token.";
  const dialog = h(
    "dialog",
    { class: "card", "aria-labelledby": "sign-in", close: () => dialog.showModal() },
    h(
      "form",
      { class: "stack", submit },
      h("h1", { id: "sign-in" }, "This server needs a token"),
      h("p", { class: "faint" }, "Its WEIR_TOKEN, or its WEIR_READ_TOKEN to look without changing anything."),
      storedToken() && h("p", { class: "error", role: "alert" }, why),
      h("label", {}, "Token", input),
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
