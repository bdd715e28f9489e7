"""Part of `bitray bench --json`, through the Python package."""

import argparse
import json
import time

import bitray
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("scene", nargs="?", default=None)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--cameras", type=np.load, required=True)
    parser.add_argument("--backend", type=bitray.open_device, required=True)
    parser.add_argument("--size", default="64x64")
    parser.add_argument("--outputs", type=lambda names: names.split(","))
    parser.add_argument("--fidelity")
    parser.add_argument("--integrator")
    parser.add_argument("--aa", type=int, dest="anti_aliasing")
    parser.add_argument("--probes", type=int)
    parser.add_argument("--spp", type=int)
    settings = vars(parser.parse_args())
    path, seconds, cameras, device = map(settings.pop, ["scene", "seconds", "cameras", "backend"])
    width, height = map(int, settings.pop("size").split("x"))

    start = time.perf_counter()
    scene = bitray.load_scene(path) if path else bitray.house()
    loaded = time.perf_counter()
    handle = device.load(scene)
    result = {"load_s": loaded - start, "build_s": time.perf_counter() - loaded}

    renderer = bitray.Renderer(handle, width=width, height=height, cameras=len(cameras), **settings)
    renderer.set_cameras(cameras)
    renderer.render()
    start, frames = time.perf_counter(), 0
    while not frames or time.perf_counter() - start < seconds:
        renderer.set_cameras(cameras)
        renderer.render()
        frames += 1
    rate, rays = frames / (time.perf_counter() - start), settings.get("probes", width * height)
    print(json.dumps(result | {"frames_per_s": rate, "mrays_per_s": rate * len(cameras) * rays / 1e6}))


if __name__ == "__main__":
    main()
