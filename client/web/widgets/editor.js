// The SQL editor: CodeMirror, taught the server's words and names.

import { catalog } from "../catalog.js";
import { h } from "../dom.js";
import { quoted } from "../sql_text.js";

/** @param {string} kind */
const wordsOf = (kind) => catalog.words.filter((row) => row.kind === kind).map((row) => String(row.word));

function mode() {
  const set = (/** @type {string} */ kind) =>
    Object.fromEntries(wordsOf(kind).map((word) => [word.toLowerCase(), true]));
  return {
    name: "sql",
    keywords: set("keyword"),
    builtin: set("function"),
    atoms: set("type"),
    dateSQL: {},
    support: {},
    backslashStringEscapes: false,
  };
}

/** @param {string} name */
export function asSql(name) {
  const isBare = /^([a-z_]\w*|sys\.\w+)$/i.test(name) && !wordsOf("keyword").includes(name.toUpperCase());
  return isBare ? name : quoted(name);
}

/**
 * The names that fit first: tables after FROM, and else the columns of those that the script names.
 * @param {string} script
 * @param {string} before
 */
function candidates(script, before) {
  const named = new Set(script.toLowerCase().match(/[\p{L}\p{N}_.]+/gu));
  const tables = [...catalog.columns.keys()].map((name) => ({
    text: asSql(name),
    name,
    kind: catalog.named(name)?.kind ?? "system table",
  }));
  if (/\b(from|into|describe|table|late\()\s*$/i.test(before)) return tables;
  const used = [...catalog.columns].filter(([table]) => named.has(table.toLowerCase()));
  const columns = (
    used.length > 0 ? used.flatMap(([, each]) => each) : catalog.objects.flatMap((object) => object.columns)
  ).concat(["window_start", "window_end"].map((name) => ({ name, type: "TIMESTAMP(3)" })));
  return [
    ...columns.map(({ name, type }) => ({ text: asSql(name), name, kind: type })),
    ...catalog.words.map(({ word, kind }) => ({
      text: kind === "function" ? `${word}(` : String(word),
      name: String(word),
      kind: String(kind),
    })),
    ...tables,
  ];
}

/** @param {CodeMirror.Editor} editor */
function hint(editor) {
  const to = editor.getCursor();
  const word = /[\p{L}\p{N}_.]*$/u.exec(editor.getLine(to.line).slice(0, to.ch))?.[0] ?? "";
  const from = { line: to.line, ch: to.ch - word.length };
  const fitting = candidates(editor.getValue(), editor.getRange({ line: 0, ch: 0 }, from)).filter(({ name }) =>
    name.toLowerCase().startsWith(word.toLowerCase()),
  );
  const list = [...new Map(fitting.map((each) => [each.text, each])).values()]
    .slice(0, 50)
    .map(({ text, name, kind }) => ({
      text,
      render: (/** @type {HTMLElement} */ item) => item.append(h("span", {}, name), h("small", {}, kind)),
    }));
  return { list: fitting.some(({ name }) => name.toLowerCase() === word.toLowerCase()) ? [] : list, from, to };
}

/**
 * For a list that opens by itself. What is being typed may be a new name, so Enter takes from it only after an arrow key.
 * @returns {Record<string, (editor: CodeMirror.Editor, list: CodeMirror.CompletionHandle) => void>}
 */
function unaskedKeys() {
  let hasMoved = false;
  /** @type {(step: number) => (_: unknown, list: CodeMirror.CompletionHandle) => void} */
  const move = (step) => (_, list) => {
    hasMoved = true;
    list.moveFocus(step, false);
  };
  return {
    Up: move(-1),
    Down: move(1),
    Enter: (editor, list) => {
      if (hasMoved) return list.pick();
      list.close();
      editor.execCommand("newlineAndIndent");
    },
  };
}

/**
 * @param {HTMLElement} parent
 * @param {CodeMirror.EditorConfiguration} options
 * @param {AbortSignal} signal
 */
function create(parent, options, signal) {
  const editor = CodeMirror(parent, { lineWrapping: true, viewportMargin: 200, ...options });
  let knownWords = -1;
  catalog.watch(() => {
    if (knownWords !== catalog.words.length) editor.setOption("mode", mode());
    knownWords = catalog.words.length;
  }, signal);
  return editor;
}

/**
 * @param {HTMLElement} parent
 * @param {string} sql
 * @param {AbortSignal} signal
 */
export function showSql(parent, sql, signal) {
  create(
    parent,
    { value: sql, readOnly: true, screenReaderLabel: "Definition", extraKeys: { Tab: false, "Shift-Tab": false } },
    signal,
  );
}

export class Editor {
  #editor;
  /** @type {CodeMirror.TextMarker | undefined} */
  #error;

  /**
   * @param {HTMLElement} parent
   * @param {() => void} run
   * @param {AbortSignal} signal
   */
  constructor(parent, run, signal) {
    const complete = (isAskedFor = true) =>
      editor.showHint({ hint, completeSingle: false, extraKeys: isAskedFor ? {} : unaskedKeys() });
    const editor = create(
      parent,
      {
        lineNumbers: true,
        matchBrackets: true,
        placeholder: "SELECT … FROM … GROUP BY TUMBLE(ts, INTERVAL '10' SECOND) EMIT CHANGES",
        screenReaderLabel: "SQL",
        smartIndent: false,
        // Tab moves on, so that the keyboard is never trapped.
        extraKeys: {
          "Ctrl-Enter": run,
          "Cmd-Enter": run,
          "Ctrl-Space": () => complete(),
          Tab: false,
          "Shift-Tab": false,
        },
      },
      signal,
    );
    editor.on("change", () => this.clearError());
    editor.on("inputRead", (_, { origin, text }) => {
      const isCode = !/string|comment|number/.test(editor.getTokenTypeAt(editor.getCursor()) ?? "");
      const hasWord = /(?<![\p{L}\p{N}_.])[\p{L}_][\p{L}\p{N}_.]+$/iu.test(
        editor.getRange({ line: editor.getCursor().line, ch: 0 }, editor.getCursor()),
      );
      if (origin === "+input" && text.length === 1 && isCode && hasWord && !editor.state.completionActive)
        complete(false);
    });
    signal.addEventListener("abort", () => editor.closeHint());
    this.#editor = editor;
  }

  get sql() {
    return this.#editor.getValue();
  }

  set sql(text) {
    this.#editor.replaceRange(text, { line: 0, ch: 0 }, { line: this.#editor.lineCount(), ch: 0 });
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#editor.on("change", listener);
  }

  /** For when it has been put on a page. */
  refresh() {
    this.#editor.refresh();
  }

  focus() {
    this.#editor.focus();
  }

  clearError() {
    this.#error?.clear();
  }

  /**
   * Underlines as much as the carets in its message do.
   * @param {import("../../js/weir.js").WeirError} error
   */
  markError({ line, column, message }) {
    const carets = /^ +(\^+)/m.exec(message)?.[1];
    if (!line || !column || !carets) return;
    // The server counts characters, and the editor their UTF-16 units.
    const characters = [...(this.#editor.getLine(line - 1) ?? "")];
    const first = Math.max(0, Math.min(column - 1, characters.length - 1));
    const place = (/** @type {number} */ count) => ({ line: line - 1, ch: characters.slice(0, count).join("").length });
    this.#error = this.#editor.markText(place(first), place(first + carets.length), {
      className: "sql-error",
      title: message.split("\n")[0],
    });
    this.#editor.scrollIntoView(place(first));
  }
}
