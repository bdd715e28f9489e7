"""One round of measurements of one scene. Rows share them, and each is taken when a row first asks."""

import os
import re
import struct
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, Popen

import numpy as np

from programs import ProgramError, Report, report, run
from workload import TOLERANCE, Workload

from .machine import Machine, UnavailableError

Batch = tuple[int, int]
"""The number of cameras, and the side of an image."""

# The kinds of block in a packed scene that hold meshes, instances and trees.
GEOMETRY_BLOCKS = range(4, 9)


@dataclass
class Trial:
    machine: Machine
    workload: Workload
    seconds: float
    reports: dict[tuple[object, ...], Report] = field(default_factory=dict)

    def once(self, *words: object, **variables: str) -> Report:
        key = (*words, *variables.items())
        if key not in self.reports:
            self.reports[key] = report(*words, **variables)
        return self.reports[key]

    def choose(self, backend: str, threads: int | None = None) -> list[object]:
        self.machine.require_backend(backend)
        self.machine.require_threads(threads or 1)
        return ["--backend", backend, *(["--threads", threads] if threads else [])]

    def bench(self, *arguments: object) -> Report:
        return self.once(self.machine.bitray, "bench", *arguments, "--json", "--seconds", self.seconds)

    def bitray(self, backend: str, batch: Batch, *options: object, threads: int = 1) -> Report:
        choice = self.choose(backend, threads if backend == "cpu" else None)
        return self.bench(*self.workload.bitray_arguments(*batch), *choice, *options)

    def embree_command(self, batch: Batch, work: str, threads: int = 1) -> list[object]:
        return [self.machine.embree, self.workload.folder, *batch, work, threads]

    def embree(self, batch: Batch, work: str = "depth", threads: int = 1, limit: str = "") -> Report:
        """`limit` is an instruction set."""
        self.machine.require_threads(threads)
        command = self.embree_command(batch, work, threads)
        return self.once(*command, 2 * self.seconds, EMBREE_CONFIG=limit and f"max_isa={limit}")

    def optix_command(self, batch: Batch) -> list[object]:
        return [*self.machine.optix(), self.workload.folder, *batch]

    def optix(self, batch: Batch) -> Report:
        return self.once(*self.optix_command(batch))

    def disagreement(
        self, peer: str, command: list[object], backend: str, batch: Batch, *options: str
    ) -> float:
        """How many in 10,000 of the distances that the peer's command writes are not ours."""
        folder, output = self.workload.folder, options[options.index("--outputs") + 1]
        arguments = [*self.workload.bitray_arguments(*batch), *self.choose(backend), *options]
        run(*command)
        run(self.machine.bitray, "render", *arguments, "--out", folder / "render")
        ours, theirs = (
            np.load(folder / f"render/{output}.npy"),
            np.fromfile(folder / f"{peer}.f32", np.float32),
        )
        return float(1e4 * (1 - np.isclose(ours.ravel(), theirs, rtol=0, atol=TOLERANCE).mean()))

    def first_frame_seconds(self, backend: str) -> float:
        """A whole process, with its files dropped from the page cache and NVIDIA's kernel cache off."""
        arguments = [*self.workload.bitray_arguments(1, 64), *self.choose(backend)]
        require_linux()
        for path in (self.machine.bitray, self.workload.scene):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        start = time.perf_counter()
        run(
            self.machine.bitray,
            "render",
            *arguments,
            "--out",
            self.workload.folder / "first",
            CUDA_CACHE_DISABLE="1",
        )
        return time.perf_counter() - start

    def packed(self) -> Path:
        path = self.workload.folder / "scene.bitray"
        if not path.exists():
            run(self.machine.bitray, "pack", self.workload.scene, "--out", path)
        return path

    def library_bytes(self) -> int:
        """Of the geometry and the trees that every backend holds, from a packed scene's directory."""
        data = self.packed().read_bytes()
        blocks, quads = struct.unpack_from("<II", data, 20)
        kinds, addresses, _, _ = np.frombuffer(data, "<u4", 4 * blocks, 32).reshape(-1, 4).T
        return 16 * int(np.diff(addresses, append=quads)[np.isin(kinds, GEOMETRY_BLOCKS)].sum())

    def resident_bytes(self, backend: str) -> float:
        """The memory of a process that renders the packed scene, while it does."""
        require_linux()
        words = [self.machine.bitray, "bench", self.packed(), "--backend", backend, "--threads", 1]
        words += ["--eye", "0,0,0", "--size", "1x1", "--seconds", 1.5]
        # Otherwise glibc keeps some of what has been freed.
        environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}
        kibibytes = []
        with Popen(list(map(str, words)), stdout=DEVNULL, env=environment) as process:
            while process.poll() is None:
                kibibytes += re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                time.sleep(0.05)
        if process.returncode != 0:
            raise ProgramError(f"{self.machine.bitray} exited with {process.returncode}")
        return 1024 * median(map(int, kibibytes[-20:]))


def require_linux() -> None:
    if not Path("/proc/self/status").exists():
        raise UnavailableError("not Linux")
