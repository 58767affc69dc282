import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "lib", "*.mjs", "src/api/types.ts"] },
  js.configs.recommended,
  ts.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "react-hooks": hooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector: "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Names, values and logs are the user's text, and must never be read as HTML.",
        },
      ],
    },
  },
  {
    files: ["src/views/**", "src/api/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              group: ["@jupyterlab/*", "@lumino/*", "**/lab/*", "**/notebook/*"],
              message: "Views serve every host, so they know none.",
            },
            {
              group: ["@codemirror/*", "@lezer/*", "**/editor", "**/editor/*"],
              message: "The editor is large, so the host loads it on demand: see useEditors.",
            },
            {
              regex: "^chart\\.js|^(\\.\\./)+chart(/index|/times)?$",
              message: "The chart library is large, so the host loads it on demand: see ChartsContext.",
            },
          ],
        },
      ],
    },
  },
);
