// The panel that holds this browser to the native hashes.

import { Corpus } from "bitray";
import type { Progress } from "./corpus-worker.js";
import { count, page } from "./page.js";

export class CorpusPanel {
    #worker: Worker | undefined;
    #items = new Map<string, HTMLElement>();

    constructor() {
        this.#list();
        page.verify.onclick = (): void => {
            if (this.#worker) this.#finish("Stopped.");
            else this.#start();
        };
    }

    #list(): void {
        const item = (name: string): HTMLElement => Object.assign(document.createElement("li"), { textContent: name });
        this.#items = new Map(Corpus.cases().map((name) => [name, item(name)]));
        page.cases.replaceChildren(...this.#items.values());
    }

    #start(): void {
        const backend = page.backend.selectedOptions[0].text;
        this.#list();
        page.verify.textContent = "Stop";
        page.verdict.textContent = `Running on ${backend}…`;
        this.#worker = new Worker(new URL("./corpus-worker.ts", import.meta.url), { type: "module" });
        this.#worker.onmessage = ({ data }: MessageEvent<Progress>): void => {
            this.#note(data, backend);
        };
        this.#worker.onerror = (): void => {
            this.#finish("The corpus could not run: its worker failed.");
        };
        this.#worker.postMessage(page.backend.value);
    }

    #note(progress: Progress, backend: string): void {
        if ("passed" in progress) this.#mark(progress.passed, "same", progress.passed);
        else if ("failed" in progress) this.#mark(progress.failed, "different", progress.problem);
        else this.#finish(`The corpus could not run: ${progress.problem}`);

        const [same, different] = [".same", ".different"].map((kind) => page.cases.querySelectorAll(kind).length);
        if (same + different < this.#items.size) return;
        const cases = count(this.#items.size, "case");
        this.#finish(
            different === 0
                ? `Yes: all ${cases} have the native hashes on this browser's ${backend}.`
                : `No: ${String(different)} of ${cases} failed on this browser's ${backend}.`,
        );
    }

    #mark(name: string, className: string, textContent: string): void {
        Object.assign(this.#items.get(name) ?? {}, { className, textContent });
    }

    #finish(verdict: string): void {
        this.#worker?.terminate();
        this.#worker = undefined;
        page.verify.textContent = "Run the corpus";
        page.verdict.textContent = verdict;
    }
}
