import javascript from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  javascript.configs.recommended,
  {
    files: ["src/**/*.{ts,tsx}", "flame-svg.js"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: {
        projectService: true,
        tsconfigRootDir: new URL(".", import.meta.url).pathname,
      },
    },
    rules: {
      "no-undef": "off", // tsc does this
      "@typescript-eslint/no-non-null-assertion": "off", // ids index their own columns
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      // Debian 12 has Preact 8, without hooks or fragments. Names from a profile stay text.
      "no-restricted-imports": ["error", { patterns: ["preact/*"] }],
      "no-restricted-syntax": [
        "error",
        "JSXFragment",
        "JSXAttribute[name.name='dangerouslySetInnerHTML']",
        "MemberExpression[property.name=/^(inner|outer)HTML$/]",
      ],
    },
  },
  {
    files: ["tests/**/*.js", "eslint.config.js"],
    languageOptions: {
      globals: Object.fromEntries(
        `process console URL document window location performance requestAnimationFrame setTimeout
         MouseEvent MutationObserver getComputedStyle`
          .split(/\s+/)
          .map((name) => [name, "readonly"]),
      ),
    },
  },
);
