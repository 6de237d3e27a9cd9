import js from "@eslint/js";
import globals from "globals";

const PARSES_HTML = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  js.configs.recommended,
  {
    // The page's scripts are joined into one, and tsc checks the names they share.
    files: ["page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", ...PARSES_HTML.map((property) => ({ property, message: "Names must stay text." }))],
    },
  },
  { files: ["tests/**/*.mjs", "benches/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
