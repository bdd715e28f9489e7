// Connects the page's buttons to the app.

import { App } from "./app.js";
import { CorpusPanel } from "./corpus.js";
import { messageOf, page, showProblem } from "./page.js";
import { file, house } from "./world.js";

const starting = App.start(house(0));
let seed = 0;

/** What the user asks for while the app starts is not lost. */
function whenStarted(action: (app: App) => void): void {
    starting.then(action, () => undefined);
}

function open(chosen: File | undefined): void {
    if (!chosen) return;
    whenStarted((app) => {
        app.changeScene(chosen.name, () => file(chosen));
    });
}

page.backend.onchange = (): void => {
    const backend = page.backend.value;
    whenStarted((app) => {
        app.changeBackend(backend);
    });
};
page.fidelity.onchange = (): void => {
    // Paths gather only while the camera rests.
    if (page.fidelity.value === "path") page.tour.checked = false;
};
page.house.onclick = (): void => {
    const source = house(++seed);
    whenStarted((app) => {
        app.changeScene(source.name, () => source);
    });
};
page.open.onclick = page.file.click.bind(page.file);
page.file.onchange = (): void => {
    open(page.file.files?.[0]);
    // So that the same file can be chosen again, once it is mended.
    page.file.value = "";
};

for (const kind of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(kind, (event) => {
        event.preventDefault();
        document.body.classList.toggle("dropping", kind === "dragover");
        if (kind === "drop") open(event.dataTransfer?.files[0]);
    });
}

starting
    .then((app) => {
        new CorpusPanel();
        return app.run();
    })
    .catch((error: unknown) => {
        page.status.textContent = "";
        showProblem(`bitray cannot run here: ${messageOf(error)}`);
    });
