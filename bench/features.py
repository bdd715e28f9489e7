"""Times each feature at a small and a large batch of 64x64 images, and prints Markdown."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

import layers
import programs
from programs import Report, figure, print_table, progress, report, run

COMPILERS = 12

# Options of `bitray bench`. EARLIER stands for a file of the same cameras, a few centimetres back.
EARLIER = "EARLIER"
BENCH = {
    "depth": "--outputs depth",
    "depth, range, instance, semantic and normals": "--outputs depth,range,instance,semantic,normals",
    "low": "--outputs rgb --fidelity low",
    "medium": "--outputs rgb --fidelity medium",
    "high": "--outputs rgb --fidelity high",
    "veryhigh": "--outputs rgb --fidelity veryhigh",
    "medium, 2x2 anti-aliasing": "--outputs rgb --fidelity medium --aa 2",
    "medium, 4 blur samples": f"--outputs rgb --fidelity medium --blur 4 --open-cameras {EARLIER}",
    "backward flow": f"--outputs flow_backward --previous-cameras {EARLIER}",
    "flow both ways, with status": f"--previous-cameras {EARLIER} --outputs "
    "flow_backward,flow_forward,flow_backward_status,flow_forward_status",
    "points and camera_points": "--outputs points,camera_points",
    "depth, OpenCV distortion": "--outputs depth --lens opencv:-0.28,0.074,0.0002,0.00002",
    "medium, OpenCV distortion": "--outputs rgb --fidelity medium --lens opencv:-0.28,0.074,0.0002,0.00002",
    "range, 200-degree fisheye": "--outputs range --lens fisheye:200,0.0035,0.0007,-0.002,0.0002",
    "range, equirectangular": "--outputs range --lens equirectangular",
    "depth, orthographic": "--outputs depth --lens orthographic:3,3",
    "range, spinning lidar": "--outputs range --lens spinning:22.5,-22.5",
    "range, raster lidar": "--outputs range --lens raster:120,25",
    "range, rosette lidar": "--outputs range --lens rosette:70",
    "depth, rolling shutter": f"--outputs depth --rolling-shutter rows --open-cameras {EARLIER}",
    "medium, rolling shutter": "--outputs rgb --fidelity medium --rolling-shutter rows "
    f"--open-cameras {EARLIER}",
    "depth, with noise": "--outputs depth --range-noise 0.01 --dropout 0.01",
    "medium, with noise": "--outputs rgb --fidelity medium --read-noise 0.01 --shot-noise 0.001",
    "256 probes": "--outputs probe_distance --probes 256",
    "depth, a 16-part overlay each": "--outputs depth --overlays 16",
    "medium, a 16-part overlay each": "--outputs rgb --fidelity medium --overlays 16",
    "whitted": "--outputs rgb --integrator whitted",
    "path, 4 samples": "--outputs rgb --integrator path --spp 4",
    "path, 4 samples, denoised, with bloom": "--outputs rgb --integrator path --spp 4 --denoise --bloom 0.1",
    "path, realtime preset": "--outputs rgb --preset realtime",
}

# Features of time_api.rs.
API = {
    "depth, a 16-part overlay each, posed from device memory": "device-poses",
    "depth, 8 scenes mixed": "mixed-scenes",
    "high, randomised at each step from host memory": "randomised",
    "256 closest-hit rays each, host to host": "cast",
    "256 occlusion rays each, host to host": "occlusion",
}


@dataclass(frozen=True)
class Batch:
    built: Path
    backend: str
    layer: str
    scene: list[Path]
    """Empty for the built-in house."""
    count: int
    folder: Path

    def arguments(self) -> list[object]:
        return [*self.scene, "--backend", self.backend, "--count", self.count]

    def write_cameras(self) -> None:
        run(self.built / "bitray", "render", *self.arguments(), "--size", "1x1", "--out", self.folder)
        cameras = np.load(self.folder / "used_cameras.npy")
        cameras[:, :3] += 0.03 * cameras[:, 6:9]
        np.save(self.folder / "earlier.npy", cameras)

    def time(self, feature: str, seconds: float) -> Report:
        if feature in API:
            command = [self.built / "examples/time_api", API[feature], *self.arguments()]
        else:
            command = [*layers.bench(self.layer, self.built, self.backend), *self.scene]
            command += ["--cameras", self.folder / "used_cameras.npy"]
            command += [self.folder / "earlier.npy" if it == EARLIER else it for it in BENCH[feature].split()]
        return report(*command, "--seconds", seconds)

    def compile(self, features: list[str]) -> None:
        """Fills the driver's cache of kernels, on several cores."""
        progress("compiling kernels")
        with ThreadPoolExecutor(COMPILERS) as pool:
            list(pool.map(lambda feature: self.time(feature, 0), features))


def measure(batch: Batch, features: list[str], seconds: float, rounds: int) -> list[list[str]]:
    """For each feature, the median milliseconds, rate, and time over that of depth in the same round."""
    taken = []
    for index in range(rounds):
        progress(f"{batch.count} cameras: round {index + 1}")
        taken.append({feature: batch.time(feature, seconds) for feature in features})
    return [
        [
            figure(median(1e3 / each[feature]["frames_per_s"] for each in taken)),
            figure(median(each[feature]["mrays_per_s"] for each in taken)),
            figure(median(each["depth"]["frames_per_s"] / each[feature]["frames_per_s"] for each in taken)),
        ]
        for feature in features
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["oracle", "cpu", "cuda", "vulkan"])
    parser.add_argument("scene", nargs="?", type=Path, help="default: the built-in house")
    parser.add_argument(
        "--batches", type=int, nargs=2, metavar="N", help="default: 16 and 4096, or 256 on a CPU"
    )
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="parts of rows' names")
    layers.add_argument(parser)
    programs.add_arguments(parser)
    parser.set_defaults(seconds=0.1, rounds=1)
    arguments = parser.parse_args()
    built = programs.build(arguments.built)
    is_gpu = arguments.backend in ("cuda", "vulkan")
    counts = arguments.batches or [16, 4096 if is_gpu else 256]
    scene = [arguments.scene] if arguments.scene else []

    features = [name for name, options in BENCH.items() if layers.knows(arguments.through, options.split())]
    features += API if arguments.through == "cli" else []
    features = [name for name in features if name == "depth" or any(text in name for text in arguments.only)]
    if arguments.backend == "vulkan":
        features = [feature for feature in features if API.get(feature) != "device-poses"]
        print("Vulkan takes no poses from device memory, so that row is left out.\n")
    header, rows = ["feature"], [[feature] for feature in features]
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            batch = Batch(built, arguments.backend, arguments.through, scene, count, Path(folder))
            batch.write_cameras()
            if is_gpu and count == counts[0]:
                batch.compile(features)
            header += [f"{count} cameras: ms", "Mrays/s", "x depth"]
            for row, cells in zip(
                rows, measure(batch, features, arguments.seconds, arguments.rounds), strict=True
            ):
                row.extend(cells)
    print_table(header, rows)


if __name__ == "__main__":
    programs.main(main)
