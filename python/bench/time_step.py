"""What a step costs from Python beyond the same step from Rust.

The images are tiny, so that the difference stands out. Build the Rust side first:

    cargo build --release --example time_step
    python python/bench/time_step.py target/release/examples/time_step cpu
"""

import argparse
import importlib
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bitray
import numpy as np

STEPS = 20_000


def median(step: Callable[[], object]) -> float:
    """The median microseconds of a step."""
    times = []
    for _ in range(STEPS):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def main() -> None:
    """Prints a row for a step that sets cameras, and for one that poses a robot too."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built time_step example")
    parser.add_argument("backend", choices=["cpu", "cuda"])
    parser.add_argument("--arrays", choices=["numpy", "torch", "cupy"], default="numpy")
    arguments = parser.parse_args()

    options = bitray.Options(arguments.backend, threads=1 if arguments.backend == "cpu" else None)
    renderer = bitray.Renderer(
        bitray.Scene(), width=4, height=4, overlays=1, slots_per_overlay=5, backend=options
    )
    renderer.spawn(0, bitray.quadrotor())
    library = importlib.import_module(arguments.arrays)
    where: dict[str, Any] = {"device": arguments.backend} if arguments.arrays == "torch" else {}
    inputs = bitray.cameras.from_fov(bitray.poses.identity(), 90), bitray.poses.identity(), np.zeros(4, "f4")
    cameras, bases, joints = (library.asarray(array, **where) for array in inputs)

    def step(moving: bool) -> tuple[bitray.Tensor, bitray.Tensor]:
        renderer.set_cameras(cameras)
        if moving:
            renderer.set_base(bases)
            renderer.set_joints(joints)
        frame = renderer.render()
        return frame["rgb"], frame["depth"]

    memory = [] if arguments.arrays == "numpy" else ["--on-device"]
    rust_times = subprocess.check_output([arguments.program, arguments.backend, *memory], text=True).split()
    for moving, rust in zip([False, True], map(float, rust_times), strict=True):
        python = median(partial(step, moving))
        what = "cameras, bases and joints" if moving else "cameras"
        print(f"{what:26} Rust {rust:6.1f} us, Python {python:6.1f} us, difference {python - rust:5.1f} us")


if __name__ == "__main__":
    main()
