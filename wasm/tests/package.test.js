import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";

test("the manual's examples run on the packed and installed package", (context) => {
    const cwd = mkdtempSync(join(tmpdir(), "bitray-"));
    context.after(() => rmSync(cwd, { recursive: true }));
    const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8" }).trim();
    const archive = run("npm", "pack", "--silent", fileURLToPath(new URL("..", import.meta.url)));
    run("npm", "install", "--offline", "--no-audit", "--prefix", ".", `./${archive}`);

    const manual = readFileSync(new URL("../../docs/browser.md", import.meta.url), "utf8");
    const pixels = [...manual.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => {
        writeFileSync(join(cwd, "example.mjs"), `${code}console.log(JSON.stringify([rgb.length / 4, depth.length]));`);
        return JSON.parse(run(process.execPath, "example.mjs"));
    });
    assert.deepEqual(pixels, [320 * 240, 48 * 32, 64 ** 3].map((count) => [count, count]));
});
