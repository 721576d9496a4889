import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "packages/*/dist"]),
  js.configs.recommended,
  typescript.configs.recommended,
  { files: ["packages/**/*.ts"], rules: { "@typescript-eslint/explicit-module-boundary-types": "error" } },
);
