"""The table: each row's work, its target, and how it is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Literal

from workload import DEPTH, SOLID, TWO_SIDED

from .trial import Batch, Trial

CPU_SMALL, CPU_LARGE, GPU_SMALL, GPU_LARGE = (256, 64), (16, 256), (4096, 64), (256, 256)
MASKED_DEPTH, MASKED_MEDIUM = ("--outputs", "depth"), ("--outputs", "rgb", "--fidelity", "medium")
MEDIUM = (*MASKED_MEDIUM, SOLID, TWO_SIDED)
PROBES = ("--outputs", "probe_distance", "--probes", "256", SOLID)
LIDAR = ("--outputs", "range", "--lens", "spinning:22.5,-22.5", SOLID, TWO_SIDED)
RATE = "mrays_per_s"

# Scaling is measured on frames long enough that starting Embree's threads does not count.
THREADS, MANY_CAMERAS, ONE_LARGE_CAMERA, GOOD_SCALING = 16, (1024, 64), (1, 2048), 0.85


@dataclass(frozen=True)
class Reading:
    ours: float
    beside: float | None = None

    def score(self) -> float:
        """What a target bounds: the ratio, or our figure if it stands alone."""
        return self.ours if self.beside is None else self.ours / self.beside


@dataclass(frozen=True)
class Target:
    """A bound on the geometric mean of the scenes' scores, and perhaps on each."""

    sense: Literal["at least", "at most"]
    bound: float
    each: float | None = None

    def allows(self, score: float, bound: float) -> bool:
        return score >= bound if self.sense == "at least" else score <= bound


at_least, at_most = partial(Target, "at least"), partial(Target, "at most")
Read = Callable[[Trial], Reading]


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    beside: str
    read: Read
    target: Target | None = None
    once: bool = False
    """Whether every round would give the same."""
    scene: Literal["each", "first", "house"] = "each"
    over_scenes: Callable[[Iterable[float]], float] = geometric_mean


def against_embree(batch: Batch, options: tuple[str, ...], work: str = "depth") -> Read:
    def read(trial: Trial) -> Reading:
        theirs = trial.embree(batch, work)[RATE]
        return Reading(trial.bitray("cpu", batch, *options)[RATE], theirs)

    return read


def against_optix(batch: Batch, options: tuple[str, ...]) -> Read:
    def read(trial: Trial) -> Reading:
        theirs = trial.optix(batch)[RATE]
        return Reading(trial.bitray("cuda", batch, *options)[RATE], theirs)

    return read


def against_cuda(batch: Batch, options: tuple[str, ...]) -> Read:
    return lambda trial: Reading(*(trial.bitray(name, batch, *options)[RATE] for name in ("vulkan", "cuda")))


def with_overlays(backend: str, batch: Batch, options: tuple[str, ...]) -> Read:
    def read(trial: Trial) -> Reading:
        timings = (trial.bitray(backend, batch, *options, *more) for more in (["--overlays", "16"], []))
        return Reading(*(1e3 / timing["frames_per_s"] for timing in timings))

    return read


def avx2(trial: Trial) -> Reading:
    trial.machine.require_instructions("avx2")
    theirs = trial.embree(CPU_SMALL, limit="avx2")[RATE]
    return Reading(trial.bitray("cpu", CPU_SMALL, *DEPTH, "--instructions", "avx2")[RATE], theirs)


def scaling(batch: Batch) -> Read:
    """Without Embree, the stricter goal holds."""

    def percent_of_linear(rate: Callable[[int], float]) -> float:
        return 100 * rate(THREADS) / (THREADS * rate(1))

    def read(trial: Trial) -> Reading:
        ours = percent_of_linear(lambda threads: trial.bitray("cpu", batch, *DEPTH, threads=threads)[RATE])
        goal = 100 * GOOD_SCALING
        if trial.machine.embree_prefix:
            goal = min(
                goal, percent_of_linear(lambda threads: trial.embree(MANY_CAMERAS, threads=threads)[RATE])
            )
        return Reading(ours, goal)

    return read


def build_time(trial: Trial) -> Reading:
    theirs = trial.embree(CPU_SMALL)["build_s"]
    return Reading(1e3 * trial.bitray("cpu", CPU_SMALL, *DEPTH)["build_s"], 1e3 * theirs)


def library_memory(trial: Trial) -> Reading:
    return Reading(trial.library_bytes() / trial.workload.triangle_count())


def cpu_memory(trial: Trial) -> Reading:
    """The cpu backend derives trees of its own from the library, and the oracle does not."""
    derived = trial.resident_bytes("cpu") - trial.resident_bytes("oracle")
    return Reading((trial.library_bytes() + derived) / trial.workload.triangle_count())


def one_camera(trial: Trial) -> Reading:
    one_camera = "--count", 1, "--size", "64x64", "--fidelity", "medium"
    return Reading(1e6 / trial.bench(*trial.choose("cuda"), *one_camera)["frames_per_s"])


def start_up(backend: str) -> Read:
    return lambda trial: Reading(trial.first_frame_seconds(backend))


def unlike_embree(work: str, options: tuple[str, ...]) -> Read:
    def read(trial: Trial) -> Reading:
        command = [*trial.embree_command(CPU_SMALL, work), 0]
        return Reading(trial.disagreement("embree", command, "cpu", CPU_SMALL, *options))

    return read


def unlike_optix(trial: Trial) -> Reading:
    return Reading(trial.disagreement("optix", trial.optix_command(GPU_SMALL), "cuda", GPU_SMALL, *DEPTH))


def rate(work: str, beside: str, read: Read, target: Target | None = None) -> Row:
    return Row(work, "Mrays/s", beside, read, target)


def check(work: str, read: Read) -> Row:
    return Row(work, "in 10,000, at worst", "", read, once=True, over_scenes=max)


EMBREE, SINGLE, OPTIX = "Embree's depth", "Embree's single rays", "OptiX's depth"
GOAL = f"{GOOD_SCALING:.0%}, or Embree's if lower"

GROUPS = {
    "cpu": [
        rate("cpu depth, 64x64", EMBREE, against_embree(CPU_SMALL, DEPTH), at_least(2, each=1.3)),
        rate("cpu depth, 64x64, masked", EMBREE, against_embree(CPU_SMALL, MASKED_DEPTH)),
        rate("cpu medium RGB, 64x64", EMBREE, against_embree(CPU_SMALL, MEDIUM), at_least(1)),
        rate("cpu medium RGB, 64x64, masked", EMBREE, against_embree(CPU_SMALL, MASKED_MEDIUM)),
        rate("cpu depth, 256x256", EMBREE, against_embree(CPU_LARGE, DEPTH), at_least(3)),
        rate("cpu depth, 64x64, AVX2", "Embree's with AVX2", avx2, at_least(1.5)),
        rate("cpu probes", SINGLE, against_embree(CPU_SMALL, PROBES, "probes"), at_least(1.2)),
        rate("cpu lidar", SINGLE, against_embree(CPU_SMALL, LIDAR, "lidar"), at_least(1.2)),
        Row(
            "cpu depth, moving overlays", "ms", "static", with_overlays("cpu", CPU_SMALL, DEPTH), at_most(1.3)
        ),
        Row("BVH build", "ms", "Embree's high quality", build_time, at_most(1)),
        Row("Geometry and tree, on a GPU", "bytes a triangle", "", library_memory, at_most(150), once=True),
        Row("Geometry and trees, on cpu", "bytes a triangle", "", cpu_memory, at_most(150), once=True),
        Row("cpu start-up", "s", "", start_up("cpu"), at_most(1), scene="first"),
        check("Depths unlike Embree's", unlike_embree("depth", DEPTH)),
        check("Lidar ranges unlike Embree's", unlike_embree("lidar", LIDAR)),
    ],
    "threads": [
        Row("16 threads, 1024 x 64x64", "% of linear", GOAL, scaling(MANY_CAMERAS), at_least(1)),
        Row("16 threads, 1 x 2048x2048", "% of linear", GOAL, scaling(ONE_LARGE_CAMERA), at_least(1)),
    ],
    "gpu": [
        rate("cuda depth, 4096 x 64x64", OPTIX, against_optix(GPU_SMALL, DEPTH), at_least(3, each=2.3)),
        rate("cuda depth, 4096 x 64x64, masked", OPTIX, against_optix(GPU_SMALL, MASKED_DEPTH)),
        rate("cuda depth, 256 x 256x256", OPTIX, against_optix(GPU_LARGE, DEPTH), at_least(3, each=2.3)),
        rate("cuda medium RGB", OPTIX, against_optix(GPU_SMALL, MEDIUM), at_least(2)),
        rate("cuda medium RGB, masked", OPTIX, against_optix(GPU_SMALL, MASKED_MEDIUM)),
        rate("vulkan depth", "cuda", against_cuda(GPU_SMALL, DEPTH), at_least(0.8)),
        rate("vulkan medium RGB", "cuda", against_cuda(GPU_SMALL, MEDIUM), at_least(0.8)),
        Row(
            "cuda depth, moving overlays",
            "ms",
            "static",
            with_overlays("cuda", GPU_SMALL, DEPTH),
            at_most(1.3),
        ),
        Row(
            "cuda medium RGB, moving overlays",
            "ms",
            "static",
            with_overlays("cuda", GPU_SMALL, MEDIUM),
            at_most(1.3),
        ),
        Row("cuda, one 64x64 camera", "µs", "", one_camera, at_most(100), scene="house"),
        Row("cuda start-up", "s", "", start_up("cuda"), at_most(3), scene="first"),
        check("Depths unlike OptiX's", unlike_optix),
    ],
}
ROWS = [row for group in GROUPS.values() for row in group]
