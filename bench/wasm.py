"""Times the WebAssembly package in Node beside native SSE2 and three-mesh-bvh, and prints Markdown.

All three render the same depth images on one thread, and take turns. Build the package first.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import programs
from programs import figure, print_table, progress, report, run
from workload import DEPTH, TOLERANCE, Workload

DRIVER = Path(__file__).resolve().parent / "node"
BATCHES = [(64, 64), (4, 256)]
NATIVE = ["--backend", "cpu", "--threads", "1", "--instructions", "sse2", "--json"]
HEADER = ["Mrays/s", "simd128", "native SSE2", "three-mesh-bvh", "/ native", "/ three", "Same depth"]


def native_rate(bench: list[object]) -> float:
    """By CPU time, as the driver counts: the rate by the clock, over the share of a core that it had."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    rate: float = report(*bench)["mrays_per_s"]
    after, elapsed = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
    return rate * elapsed / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure(
    workload: Workload, batch: tuple[int, int], built: Path, seconds: float, rounds: int
) -> list[str]:
    name = f"{workload.scene.stem}, {batch[0]} x {batch[1]}x{batch[1]}"
    native = [built / "bitray", "bench", *workload.bitray_arguments(*batch), *NATIVE, *DEPTH]

    def node_rate(program: str) -> float:
        arguments = [program, workload.scene, workload.folder, *batch, seconds]
        return float(report("node", DRIVER / "time.js", *arguments)["mrays_per_s"])

    rows = []
    for index in range(rounds):
        progress(f"{name}: round {index + 1}")
        ours, sse2, three = (
            node_rate("bitray"),
            native_rate([*native, "--seconds", seconds]),
            node_rate("three"),
        )
        rows.append([ours, sse2, three, ours / sse2, ours / three])
    depths = [np.fromfile(workload.folder / f"{program}.f32", np.float32) for program in ("bitray", "three")]
    same = np.isclose(depths[0], depths[1], rtol=TOLERANCE).mean()
    return [name, *(figure(median(column)) for column in zip(*rows, strict=True)), f"{same:.3%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", metavar="SCENE")
    programs.add_arguments(parser)
    arguments = parser.parse_args()
    built = programs.build(arguments.built)
    run("npm", "ci", "--no-audit", "--no-fund", "--prefix", DRIVER)
    with tempfile.TemporaryDirectory() as scratch:
        workloads = [Workload.write(scene, Path(scratch), built) for scene in arguments.scenes]
        timing = (built, arguments.seconds, arguments.rounds)
        print_table(
            HEADER, [measure(workload, batch, *timing) for workload in workloads for batch in BATCHES]
        )


if __name__ == "__main__":
    programs.main(main)
