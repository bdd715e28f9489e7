"""Times bitray beside Embree (cpu) or OptiX (gpu), and prints Markdown.

The two take turns, and each ratio is the median over the rounds, since a machine's speed drifts.
The peers treat alpha-masked surfaces as solid, so bitray does too, except where a column says "masked".
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import programs
from programs import ProgramError, Report, figure, print_table, progress, report, run
from workload import Workload

HERE = Path(__file__).resolve().parent
TOLERANCE = 1e-4

DEPTH = ["--outputs", "depth", "--no-alpha-masks"]
OTHERS = {
    "masked depth": ["--outputs", "depth"],
    "medium RGB": ["--outputs", "rgb", "--fidelity", "medium", "--no-alpha-masks"],
    "masked medium RGB": ["--outputs", "rgb", "--fidelity", "medium"],
}
PROBES = ["--outputs", "probe_distance", "--probes", "256", "--no-alpha-masks"]


@dataclass(frozen=True)
class Contest:
    peer: str
    time_peer: Callable[[Path, int, int], Report]
    """From a workload's folder, the number of cameras and the side of an image."""
    batches: list[tuple[int, int]]
    backends: dict[str, list[str]]
    """Each backend's name, and the arguments that choose it."""


def against_embree(arguments: argparse.Namespace, scratch: Path) -> Contest:
    driver, prefix = scratch / "embree", arguments.embree.resolve()
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    run(
        "c++",
        "-std=c++20",
        "-O3",
        "-march=native",
        HERE / "embree.cpp",
        *paths,
        "-lembree4",
        "-pthread",
        "-o",
        driver,
    )
    cpu = ["--backend", "cpu", "--threads", str(arguments.threads)]
    cpu += ["--instructions", arguments.instructions] if arguments.instructions else []
    return Contest(
        "Embree",
        lambda *batch: report(driver, *batch, arguments.threads, 2 * arguments.seconds),
        [(256, 64), (16, 256)],
        {"cpu": cpu},
    )


def against_optix(arguments: argparse.Namespace, _: Path) -> Contest:
    return Contest(
        "OptiX",
        lambda *batch: report(sys.executable, HERE / "optix.py", *batch),
        [(4096, 64), (256, 256)],
        {name: ["--backend", name] for name in arguments.backends.split(",")},
    )


@dataclass(frozen=True)
class Referee:
    contest: Contest
    bitray: Path
    seconds: float
    rounds: int

    def measure(self, workload: Workload, cameras: int, side: int) -> dict[str, float]:
        """The median of each column."""
        bench = [
            self.bitray,
            "bench",
            *workload.bitray_arguments(cameras, side),
            "--json",
            "--seconds",
            self.seconds,
        ]
        columns = defaultdict(list)
        for index in range(self.rounds):
            progress(f"{workload.scene.stem}, {cameras} x {side}x{side}: round {index + 1}")
            for name, value in self.one_round(
                bench, self.contest.time_peer(workload.folder, cameras, side)
            ).items():
                columns[name].append(value)
        return {name: median(values) for name, values in columns.items()}

    def one_round(self, bench: list[object], theirs: Report) -> dict[str, float]:
        peer = self.contest.peer
        row = {f"{peer} depth": theirs["mrays_per_s"]}
        for backend, choice in self.contest.backends.items():
            ours = report(*bench, *choice, *DEPTH)
            row[f"{backend} depth"] = ours["mrays_per_s"]
            row[f"{backend} / {peer}"] = ours["mrays_per_s"] / theirs["mrays_per_s"]
            for name, options in OTHERS.items():
                row[f"{backend} {name}"] = report(*bench, *choice, *options)["mrays_per_s"]
            if "probe_mrays_per_s" in theirs:
                row[f"{peer} probes"] = theirs["probe_mrays_per_s"]
                row[f"{backend} probes"] = report(*bench, *choice, *PROBES)["mrays_per_s"]
                row[f"{peer} build, ms"] = 1e3 * theirs["build_s"]
                row[f"{backend} build, ms"] = 1e3 * ours["build_s"]
        return row

    def disagreement(self, workload: Workload, cameras: int, side: int) -> list[str]:
        """How many in 10,000 of the peer's last pixels differ from ours, in metres and relatively."""
        choice, out = next(iter(self.contest.backends.values())), workload.folder / "render"
        run(self.bitray, "render", *workload.bitray_arguments(cameras, side), *choice, *DEPTH, "--out", out)
        ours = np.load(out / "depth.npy").ravel()
        theirs = np.fromfile(workload.folder / f"{self.contest.peer.lower()}-depth.f32", np.float32)
        agreements = [
            np.isclose(ours, theirs, rtol=0, atol=TOLERANCE),
            np.isclose(ours, theirs, rtol=TOLERANCE, atol=0),
        ]
        return [f"{1e4 * (1 - agreement.mean()):.3f}" for agreement in agreements]

    def print_batch(self, workloads: list[Workload], cameras: int, side: int) -> None:
        results = [self.measure(workload, cameras, side) for workload in workloads]
        names = [workload.scene.stem for workload in workloads]
        print(f"{cameras} cameras of {side}x{side}, in millions of rays a second:\n")
        columns = {name: [result[name] for result in results] for name in results[0]}
        rows = [
            [name, *map(figure, values), figure(geometric_mean(values))] for name, values in columns.items()
        ]
        print_table(["", *names, "geometric mean"], rows)
        print(f"Pixels in 10,000 whose depth differs from {self.contest.peer}'s by more than {TOLERANCE}:\n")
        shares = [
            [name, *self.disagreement(workload, cameras, side)]
            for name, workload in zip(names, workloads, strict=True)
        ]
        print_table(["", "in metres", "relatively"], shares)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    cpu = commands.add_parser("cpu", help="against Embree 4; needs a C++20 compiler")
    cpu.set_defaults(contest=against_embree)
    cpu.add_argument(
        "--embree", type=Path, default=Path("/usr"), metavar="PREFIX", help="where it is installed"
    )
    cpu.add_argument("--threads", type=int, default=1)
    cpu.add_argument("--instructions", help="bitray's; limit Embree's as in EMBREE_CONFIG=max_isa=avx2")
    gpu = commands.add_parser("gpu", help="against OptiX; needs the mitsuba package")
    gpu.set_defaults(contest=against_optix)
    gpu.add_argument("--backends", default="cuda,vulkan")
    for command in (cpu, gpu):
        command.add_argument("scenes", nargs="+", metavar="SCENE[@X,Y,Z,SPREAD]")
        programs.add_arguments(command)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    built = programs.build(arguments.built)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        workloads = [Workload.write(scene, scratch, built) for scene in arguments.scenes]
        referee = Referee(
            arguments.contest(arguments, scratch), built / "bitray", arguments.seconds, arguments.rounds
        )
        for cameras, side in referee.contest.batches:
            referee.print_batch(workloads, cameras, side)


if __name__ == "__main__":
    try:
        main()
    except ProgramError as error:
        sys.exit(str(error))
