// The page's elements. Text only ever goes into `textContent`.

function element<T extends HTMLElement>(id: string, kind: new () => T): T {
    const found = document.getElementById(id);
    if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} named ${id}`);
    return found;
}

function elements<K extends string, T extends HTMLElement>(kind: new () => T, ...ids: K[]): Record<K, T> {
    return Object.fromEntries(ids.map((id) => [id, element(id, kind)])) as Record<K, T>;
}

export const page = {
    ...elements(HTMLCanvasElement, "rgb", "depth", "instance", "normals", "flow_backward", "wall"),
    ...elements(HTMLSelectElement, "backend", "fidelity", "size"),
    ...elements(HTMLInputElement, "tour", "pause", "file"),
    ...elements(HTMLButtonElement, "house", "open", "up", "down", "verify"),
    ...elements(HTMLElement, "rate", "device", "status", "problem", "samples", "pointed", "batch", "verdict", "cases"),
};

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** With no text, it hides the last problem. */
export function showProblem(text = ""): void {
    page.problem.textContent = text;
    page.problem.hidden = !text;
}

export function count(number: number, noun: string): string {
    return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
