"""The ways to reach the renderer, as programs that take options of `bitray bench` and print its JSON."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from programs import ROOT, ProgramError

# The options that the Python and JavaScript drivers know.
SHARED = {"--cameras", "--size", "--outputs", "--fidelity", "--aa", "--probes", "--integrator", "--spp"}


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--through",
        choices=["cli", "python", "wasm"],
        default="cli",
        help="python needs the package installed, and wasm needs `npm run build` in wasm/",
    )


def bench(layer: str, built: Path, backend: str) -> list[object]:
    """The start of a command line."""
    if layer == "python":
        return [sys.executable, ROOT / "bench/time_python.py", "--backend", backend]
    if layer == "wasm":
        if backend != "cpu":
            raise ProgramError("in Node, WebAssembly has only the cpu backend")
        return ["node", ROOT / "bench/node/time_wasm.js"]
    return [built / "bitray", "bench", "--json", "--backend", backend]


def knows(layer: str, options: Iterable[str]) -> bool:
    return layer == "cli" or all(word in SHARED for word in options if word.startswith("--"))
