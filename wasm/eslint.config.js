import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
    // The declarations in src/ are a fragment, which is checked as a part of pkg/.
    globalIgnores(["dist", "pkg", "site", "src"]),
    js.configs.recommended,
    { files: ["tests/**"], rules: { "no-undef": "off" } },
    {
        files: ["**/*.ts"],
        extends: [typescript.configs.strictTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "@typescript-eslint/explicit-function-return-type": "error",
            // Names and messages come from files, and must stay text.
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
            ],
        },
    },
);
