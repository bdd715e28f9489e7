// Runs the conformance corpus on the backend that the page names, and reports each case.

import { Corpus, load } from "bitray";

export type Progress = { passed: string } | { failed: string; problem: string } | { problem: string };

function report(progress: Progress): void {
    postMessage(progress);
}

async function run(backend: string): Promise<void> {
    await load();
    const corpus = backend === "webgpu" ? await Corpus.webgpu() : Corpus.cpu();
    for (const name of Corpus.cases()) {
        try {
            await corpus.verify(name);
            report({ passed: name });
        } catch (error) {
            report({ failed: name, problem: String(error) });
        }
    }
}

onmessage = ({ data }: MessageEvent<string>): void => {
    run(data).catch((error: unknown) => {
        report({ problem: String(error) });
    });
};
