import js from "@eslint/js";

const inBrowsers = ["document", "location", "navigator", "URLSearchParams", "window"];

export default [
  js.configs.recommended,
  { files: ["pages.js"], languageOptions: { globals: Object.fromEntries(inBrowsers.map((it) => [it, "readonly"])) } },
];
