import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-implied-eval": "error",
    },
  },
  { files: ["client/js/*.js"], languageOptions: { globals: globals["shared-node-browser"] } },
  {
    files: ["client/web/**/*.js", "examples/**/*.js"],
    languageOptions: { globals: { ...globals.browser, Chart: "readonly", CodeMirror: "readonly" } },
    // Values are shown as text, never as markup.
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    files: ["tests/**/*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser, Chart: "readonly" } },
  },
];
