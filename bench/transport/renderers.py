"""The two renderers. Each gives linear radiance, (side, side, 3), through a box filter."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np

from programs import ProgramError, report, run

from . import to_mitsuba
from .meshes import Floats
from .scene import Scene
from .write_gltf import glb

# With older ones, compiling Mitsuba's kernels aborts the process.
OLDEST_LLVM = 17

MOST_PROCESSES = 4


def start_mitsuba(variant: str) -> None:
    try:
        mi.set_variant(variant)
    except ImportError as error:
        raise ProgramError(f"Mitsuba's {variant} does not start: {error}") from error
    if variant.startswith("llvm") and dr.detail.llvm_version()[0] < OLDEST_LLVM:
        raise ProgramError("Mitsuba needs a later LLVM, such as Debian's libllvm19")
    mi.set_log_level(mi.LogLevel.Error)
    dr.set_flag(dr.JitFlag.KernelHistory, True)


@dataclass(frozen=True)
class Tuning:
    """Mitsuba's settings that change its noise and its time, but not its mean."""

    sampler: str
    rr_depth: int


@dataclass(frozen=True)
class Frame:
    image: Floats
    kernel_seconds: float
    call_seconds: float
    """With the tracing and code generation that each call repeats, and any compilation."""


class Mitsuba:
    def __init__(self, scene: Scene, side: int, *, is_compensated: bool) -> None:
        self.scene, self.side = scene, side
        self.loaded = to_mitsuba.load_scene(scene, is_compensated)

    def sensor(self, tuning: Tuning, spp: int) -> "mi.Sensor":
        sampler = {"type": tuning.sampler, "sample_count": spp}
        return to_mitsuba.load_sensor(self.scene.camera, self.side, sampler)

    def samples(self, tuning: Tuning, spp: int) -> int:
        """A sampler may round `spp` up to a count that suits it."""
        return int(self.sensor(tuning, spp).sampler().sample_count())

    def render(self, tuning: Tuning, spp: int, seed: int) -> Frame:
        sensor = self.sensor(tuning, spp)
        integrator = to_mitsuba.load_integrator(self.scene, tuning.rr_depth)
        dr.sync_thread()
        dr.kernel_history_clear()
        start = time.perf_counter()
        image = integrator.render(self.loaded, sensor, seed=seed)
        dr.eval(image)
        dr.sync_thread()
        seconds = time.perf_counter() - start
        milliseconds = sum(kernel["execution_time"] for kernel in dr.kernel_history())
        return Frame(np.array(image), milliseconds / 1e3, seconds)


class Bitray:
    def __init__(self, program: Path, scene: Scene, side: int, folder: Path) -> None:
        """Writes the scene's files into `folder`."""
        self.program, self.folder = program, folder
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "scene.glb").write_bytes(glb(scene))
        np.save(folder / "camera.npy", scene.camera.vectors()[None])
        self.arguments: list[object] = [folder / "scene.glb", "--cameras", folder / "camera.npy"]
        self.arguments += ["--size", f"{side}x{side}", "--outputs", "radiance"]
        self.arguments += ["--integrator", "path", "--max-bounces", scene.bounces]
        if scene.sky is not None:
            to_mitsuba.linear_bitmap(scene.sky).write(str(folder / "sky.exr"))
            self.arguments += ["--environment", folder / "sky.exr"]

    def render(self, spp: int, seeds: Iterable[int], *options: object) -> Floats:
        """An image for each seed. They are not timed, so several processes share the machine."""

        def image(seed: int) -> Floats:
            out = self.folder / f"seed-{seed}"
            run(self.program, "render", *self.arguments, "--spp", spp, "--seed", seed, "--out", out, *options)
            radiance: Floats = np.load(out / "radiance.npy")[0]
            return radiance

        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES)) as pool:
            return np.stack(list(pool.map(image, seeds)))

    def seconds(self, spp: int, *options: object) -> float:
        """Of one frame, on the average."""
        timing = report(self.program, "bench", *self.arguments, "--spp", spp, "--json", *options)
        return 1 / float(timing["frames_per_s"])
