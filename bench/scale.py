"""Measures time and memory at a usual size and at ten times that, and prints Markdown."""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from json import loads
from pathlib import Path

import numpy as np

import layers
import programs
from generated import FORMATS, REACH, write_carpets, write_rocks, write_terrain
from programs import ProgramError, figure, print_table, progress, run
from workload import scattered_cameras

CAMERAS = [6_554, 65_536]
MESH_TRIANGLES = [100_000, 1_000_000]
FEW = "20 objects.glb"

Files = dict[str, Callable[[Path], None]]
SCENES: Files = {
    FEW: partial(write_rocks, count=20),
    **{f"{n:,} triangles.glb": partial(write_terrain, triangles=n) for n in [10**6, 10**7]},
    **{f"{n:,} instances.glb": partial(write_rocks, count=n) for n in [10**4, 10**5]},
    **{f"{n} textures.glb": partial(write_carpets, count=n) for n in [2, 20]},
}
MESHES: Files = {
    f"{n:,} triangles{kind}": partial(write_terrain, triangles=n) for kind in FORMATS for n in MESH_TRIANGLES
}


def count_usage(*words: object) -> tuple[str, list[str]]:
    start, output = time.perf_counter(), run(*words)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return output, [
        figure(1e3 * seconds),
        figure(1e3 * (usage.ru_utime + usage.ru_stime)),
        figure(peak / 1e6),
    ]


USAGE = ["process, ms", "CPU, ms", "peak, MB"]


def measure(name: str, *words: object) -> tuple[str, list[str]]:
    """A program's output and USAGE. It gets a parent of its own, since a peak is that of all children."""
    progress(name)
    with ProcessPoolExecutor(1) as parent:
        return parent.submit(count_usage, *words).result()


def usage_row(name: str, *words: object) -> list[str]:
    return [name, *measure(name, *words)[1]]


@dataclass(frozen=True)
class Trial:
    built: Path
    backend: str
    layer: str
    seconds: float
    folder: Path

    def write(self, files: Files) -> None:
        progress("writing scenes")
        missing = {self.folder / name: write for name, write in files.items()}
        with ProcessPoolExecutor() as pool:
            for job in [pool.submit(write, path) for path, write in missing.items() if not path.exists()]:
                job.result()

    def frames(self, name: str, scene: str, cameras: int, *options: str) -> list[str]:
        np.save(self.folder / "cameras.npy", scattered_cameras((0, 0, REACH / 4), 1, cameras))
        command = [*layers.bench(self.layer, self.built, self.backend), self.folder / scene, *options]
        command += ["--cameras", self.folder / "cameras.npy", "--seconds", self.seconds]
        command += ["--fidelity", "medium"]
        try:
            output, usage = measure(name, *command)
        except ProgramError as error:
            # WebAssembly has no room for the largest scenes, and the other rows still count.
            progress(str(error))
            return [name, "failed", *[""] * (2 + len(USAGE))]
        found = loads(output)
        times = [found.get("load_s"), found["build_s"], 1 / found["frames_per_s"]]
        return [name, *("" if seconds is None else figure(1e3 * seconds) for seconds in times), *usage]

    def scenes(self) -> None:
        self.write(SCENES)
        rows = [self.frames(Path(name).stem, name, 256) for name in SCENES]
        print_table(["256 cameras of 64x64", "load, ms", "build, ms", "frame, ms", *USAGE], rows)

    def cameras(self) -> None:
        self.write({FEW: SCENES[FEW]})
        rows = [
            self.frames(f"{count:,} cameras{name}", FEW, count, "--size", "16x16", *options)
            for name, options in [("", []), (", an overlay each", ["--overlays", "16"])]
            for count in CAMERAS
            if layers.knows(self.layer, options)
        ]
        print_table(["16x16, of 20 objects", "load, ms", "build, ms", "frame, ms", *USAGE], rows)

    def formats(self) -> None:
        self.write(MESHES)
        program = self.built / "bitray"
        rows = [usage_row(f"info {name}", program, "info", self.folder / name) for name in MESHES]
        for count in MESH_TRIANGLES:
            source, packed = (self.folder / f"{count:,} triangles.{kind}" for kind in ["glb", "bitray"])
            rows.append(usage_row(f"pack {source.name}", program, "pack", source, "--out", packed))
            rows.append(usage_row(f"info {packed.name}", program, "info", packed))
        print_table(["bitray", *USAGE], rows)

    def files(self) -> None:
        jobs = [f"--count {count} --size 16x16" for count in CAMERAS]
        jobs += [f"--count {count} --size 256x256 --images" for count in [25, 250]]
        command, rows = [self.built / "bitray", "render", "--backend", self.backend], []
        for job in jobs:
            rows.append(usage_row(job, *command, *job.split(), "--out", self.folder / "out"))
            shutil.rmtree(self.folder / "out")
        print_table(["bitray render, of the house", *USAGE], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["oracle", "cpu", "cuda", "vulkan"])
    parser.add_argument("--only", nargs="+", choices=["scenes", "cameras", "formats", "files"])
    parser.add_argument("--seconds", type=float, default=0.2, help="the length of each timing of frames")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="a folder that keeps the scenes between runs"
    )
    layers.add_argument(parser)
    programs.add_built_argument(parser)
    arguments = parser.parse_args()
    built = programs.build(arguments.built)
    tables = ["scenes", "cameras", *(["formats", "files"] if arguments.through == "cli" else [])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        trial = Trial(built, arguments.backend, arguments.through, arguments.seconds, folder)
        for table in arguments.only or tables:
            getattr(trial, table)()


if __name__ == "__main__":
    programs.main(main)
