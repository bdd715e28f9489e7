"""Times bitray's path tracer and Mitsuba 3's to the same error, and prints Markdown.

Both are unbiased, so an image's relative MSE is its variance between seeds. Mitsuba gets its best sampler and
roulette depth, and sets the error. bitray is timed at a sample count that is measured to reach it.
"""

import argparse
import math
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from statistics import geometric_mean, median

import drjit as dr
import numpy as np

import programs
from programs import ProgramError, figure, print_table, progress
from transport import gallery, renderers
from transport.estimate import Estimate, tiles
from transport.meshes import Floats
from transport.read_gltf import read_room
from transport.renderers import Bitray, Mitsuba, Tuning
from transport.scene import Scene

SAMPLERS = ["independent", "stratified", "multijitter", "orthogonal", "ldsampler"]

# The first is where the search starts. The last is past the bounce limit, so it turns roulette off.
RR_DEPTHS = [5, 1, 2, 3, 9]

# What relative MSE adds to the square of a pixel's value, so that black ones do not rule it.
DARK = 0.01

# The search for bitray's sample count ends within this share below the error, or after so many steps.
NEAR, STEPS = 0.1, 4

# The share by which the means may differ beyond their noise, for shading normals and multiple scattering.
MEAN_SLACK = 0.01


def relative_mse(images: Floats, reference: Floats) -> float:
    """Of one image. The reference only weighs the pixels."""
    return float(np.mean(images.var(axis=0, ddof=1) / (reference**2 + DARK)))


@dataclass(frozen=True)
class Result:
    """The images of several seeds at one sample count."""

    spp: int
    images: Floats
    error: float


class Contest:
    def __init__(self, scene: Scene, arguments: argparse.Namespace, program: Path, folder: Path) -> None:
        self.arguments = arguments
        # Compensation would cost Mitsuba time that its users do not pay.
        self.mitsuba = Mitsuba(scene, arguments.side, is_compensated=False)
        self.bitray = Bitray(program, scene, arguments.side, folder)
        self.seeds = count()

    def options(self, backend: str) -> list[object]:
        return ["--backend", backend, *(["--threads", self.arguments.threads] if backend == "cpu" else [])]

    def mitsuba_renders(self, tuning: Tuning, seeds: int) -> tuple[Floats, float]:
        """Images with seeds that no others had, and the least time that one took."""
        frames = [self.mitsuba.render(tuning, self.arguments.spp, seed) for seed in islice(self.seeds, seeds)]
        return np.stack([frame.image for frame in frames]), min(frame.kernel_seconds for frame in frames)

    def tune(self) -> tuple[Tuning, Floats]:
        """Mitsuba's best settings, and the mean of all images on the way, which no later image is part of."""
        tried: list[Floats] = []

        @cache
        def attempt(tuning: Tuning) -> tuple[Floats, float]:
            images, seconds = self.mitsuba_renders(tuning, max(2, self.arguments.seeds // 2))
            tried.append(images.mean(axis=0))
            return images, seconds

        def best(tunings: Iterable[Tuning]) -> Tuning:
            attempts = {tuning: attempt(tuning) for tuning in tunings}
            reference = np.mean(tried, axis=0)
            costs = {}
            for tuning, (images, seconds) in attempts.items():
                error = relative_mse(images, reference)
                progress(f"  {tuning}: {error:.3g} in {figure(1e3 * seconds)} ms")
                costs[tuning] = error * seconds
            return min(costs, key=costs.__getitem__)

        samplers, depths = self.arguments.samplers, self.arguments.rr_depths
        sampler = best(Tuning(sampler, depths[0]) for sampler in samplers).sampler
        return best(Tuning(sampler, depth) for depth in depths), np.mean(tried, axis=0)

    def reach(self, target: float, reference: Floats) -> Result:
        """The lowest of the sample counts tried at which bitray's error is at most `target`."""
        results: dict[int, Result] = {}
        spp = self.arguments.spp
        while spp not in results:
            seeds = islice(self.seeds, self.arguments.seeds)
            images = self.bitray.render(spp, seeds, *self.options(self.arguments.backends[0]))
            results[spp] = last = Result(spp, images, relative_mse(images, reference))
            progress(f"  bitray at {spp} spp: {last.error:.3g}")
            if not 0 < last.error < math.inf:
                raise ProgramError(f"bitray's error is {last.error}")
            reached = [result for result in results.values() if result.error <= target]
            if (1 - NEAR) * target <= last.error <= target or (reached and len(results) >= STEPS):
                break
            spp = math.ceil(spp * last.error / ((1 - NEAR / 3) * target))
        return min(reached, key=lambda result: result.spp)

    def milliseconds(self, tuning: Tuning, spp: int) -> dict[str, float]:
        """Medians over rounds in which the programs take turns, and likewise each backend's speed-up."""
        rounds = []
        for seed in islice(self.seeds, self.arguments.rounds):
            frame = self.mitsuba.render(tuning, self.arguments.spp, seed)
            row = {"Mitsuba's whole call, ms": 1e3 * frame.call_seconds}
            row["Mitsuba's kernels, ms"] = 1e3 * frame.kernel_seconds
            for backend in self.arguments.backends:
                seconds = self.bitray.seconds(
                    spp, *self.options(backend), "--seconds", self.arguments.seconds
                )
                row[f"{backend}, ms"] = 1e3 * seconds
                row[f"Speed-up of {backend}"] = frame.kernel_seconds / seconds
            rounds.append(row)
        return {name: median(row[name] for row in rounds) for name in rounds[0]}

    def run(self) -> "Outcome":
        tuning, reference = self.tune()
        images, _ = self.mitsuba_renders(tuning, self.arguments.seeds)
        theirs = Result(
            self.mitsuba.samples(tuning, self.arguments.spp), images, relative_mse(images, reference)
        )
        ours = self.reach(theirs.error, reference)
        mean, their_mean = (Estimate.of(tiles(result.images, 1)) for result in (ours, theirs))
        facts = {
            "Mitsuba's sampler, rr_depth": f"{tuning.sampler}, {tuning.rr_depth}",
            "Samples: Mitsuba, bitray": f"{theirs.spp}, {ours.spp}",
            "Relative MSE: Mitsuba, bitray": f"{theirs.error:.3g}, {ours.error:.3g}",
            "bitray's mean, against Mitsuba's": f"{mean.mean.sum() / their_mean.mean.sum() - 1:+.2%}",
        }
        agrees = bool(np.all(mean.deviations_from(their_mean, MEAN_SLACK, least_variance=1e-30) < 4))
        return Outcome(facts, self.milliseconds(tuning, ours.spp), agrees)


@dataclass(frozen=True)
class Outcome:
    facts: dict[str, str]
    figures: dict[str, float]
    means_agree: bool


def print_outcomes(outcomes: dict[str, Outcome]) -> None:
    first, columns = next(iter(outcomes.values())), outcomes.values()
    rows = [[name, *(column.facts[name] for column in columns), ""] for name in first.facts]
    for name in first.figures:
        values = [column.figures[name] for column in columns]
        rows.append([name, *map(figure, [*values, geometric_mean(values)])])
    print_table(["", *outcomes, "geometric mean"], rows)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    cpu = commands.add_parser("cpu", help="against Mitsuba's LLVM variant")
    cpu.add_argument("--threads", type=int, default=1)
    gpu = commands.add_parser("gpu", help="against its CUDA variant")
    gpu.add_argument("--backends", nargs="+", default=["cuda", "vulkan"])
    for command in (cpu, gpu):
        command.add_argument("scenes", nargs="+", metavar="SCENE", help="`cornell`, or a room's GLB file")
        command.add_argument("--side", type=int, help="of the image")
        command.add_argument("--spp", type=int, default=64, help="Mitsuba's")
        command.add_argument("--seeds", type=int, help="how many images an error is taken from; at least 2")
        command.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=SAMPLERS)
        command.add_argument("--rr-depths", nargs="+", type=int, default=RR_DEPTHS)
        programs.add_arguments(command)
    cpu.set_defaults(variant="llvm_ad_rgb", backends=["cpu"], side=128, seeds=8)
    gpu.set_defaults(variant="cuda_ad_rgb", threads=None, side=1024, seeds=4)
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("a variance needs at least 2 seeds")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    program = programs.build(arguments.built) / "bitray"
    renderers.start_mitsuba(arguments.variant)
    outcomes = {}
    for name in arguments.scenes:
        progress(name)
        scene = gallery.cornell() if name == "cornell" else read_room(Path(name))
        with tempfile.TemporaryDirectory() as folder:
            contest = Contest(scene, arguments, program, Path(folder))
            if arguments.threads:
                dr.set_thread_count(arguments.threads)
            outcomes[Path(name).stem] = outcome = contest.run()
        progress("  " + "; ".join(f"{what}: {figure(value)}" for what, value in outcome.figures.items()))
    print(f"{arguments.side} x {arguments.side} pixels, beside Mitsuba's {arguments.variant}:\n")
    print_outcomes(outcomes)
    if wrong := [name for name, outcome in outcomes.items() if not outcome.means_agree]:
        raise ProgramError(f"the means differ, so these times mean nothing: {', '.join(wrong)}")


if __name__ == "__main__":
    programs.main(main)
