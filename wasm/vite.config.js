export default {
    root: "demo",
    base: "./",
    build: { outDir: "../site", emptyOutDir: true },
    worker: { format: "es" },
    preview: { host: "127.0.0.1" },
};
