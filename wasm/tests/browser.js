// The built demo in headless Chromium: the one on PATH, or the program that CHROMIUM names.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { preview } from "vite";

/** SwiftShader compiles and runs kernels on the CPU, which other tests may share. */
const PATIENCE_MS = 1_500_000;

export async function serveDemo() {
    process.chdir(fileURLToPath(new URL("..", import.meta.url)));
    const server = await preview({ preview: { port: 0 }, logLevel: "silent" });
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-webgpu", "--disable-quic"] });
    const [url] = server.resolvedUrls.local;
    return {
        /** The page after its first frame. `faults` gathers uncaught errors, and requests for other sites. */
        async open(options) {
            const [page, faults] = [await browser.newPage(options), []];
            page.setDefaultTimeout(PATIENCE_MS);
            page.on("pageerror", (error) => faults.push(error.message));
            page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
            await page.goto(url);
            await drawnBy(page, "cpu");
            return { page, faults };
        },
        close: () => Promise.all([browser.close(), server.close()]),
    };
}

/** Waits for a selector, and fails at once if the page reports a problem instead. */
export async function reach(page, selector) {
    await page.locator(selector).or(page.locator("#problem:visible")).first().waitFor();
    const problem = await page.textContent("#problem");
    if (problem) throw new Error(problem);
}

export function drawnBy(page, backend) {
    return reach(page, `#rgb[data-drawn-by=${backend}]`);
}

/** Waits until the next frame has been drawn after `action`. */
export async function redraw(page, action) {
    await page.evaluate(() => delete document.querySelector("#rgb").dataset.drawnBy);
    await action?.();
    await reach(page, "#rgb[data-drawn-by]");
}
