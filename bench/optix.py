"""Times OptiX, through Mitsuba 3, on a folder from workload.py, and prints one line of JSON.

One kernel makes the rays, traces them and writes depth. Only its time on the device counts, which
leaves out Python and the launch. The images go to FOLDER/optix.f32.
"""

import argparse
import json
import statistics
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np

WARM_UP, FRAMES = 2, 15

# The columns and rows of the pixels that share a warp.
BLOCK = (8, 4)


def load(triangles: Path) -> "mi.Scene":
    coordinates = np.fromfile(triangles, dtype=np.float32)
    corners = coordinates.size // 3
    mesh = mi.Mesh("triangles", vertex_count=corners, face_count=corners // 3)
    parameters = mi.traverse(mesh)
    parameters.update({"vertex_positions": mi.Float(coordinates), "faces": dr.arange(mi.UInt32, corners)})
    return mi.load_dict({"type": "scene", "triangles": mesh})


def trace(scene: "mi.Scene", vectors: "mi.Float", cameras: int, side: int) -> "mi.Float":
    """Depth, indexed by camera, block row, block column, row in the block and column in it."""
    rest = dr.arange(mi.UInt32, cameras * side * side)
    digits = []
    for base in (*BLOCK, side // BLOCK[0], side // BLOCK[1]):
        digits.append(rest % base)
        rest = rest // base
    u, v = ((mi.Float(digits[k + 2] * BLOCK[k] + digits[k]) + 0.5) * (1 / side) for k in range(2))
    position, corner, across, down = (dr.gather(mi.Vector3f, vectors, 4 * rest + k) for k in range(4))
    rays = mi.Ray3f(mi.Point3f(position), corner + across * u + down * v)
    depth = scene.ray_intersect_preliminary(rays, coherent=True).t
    dr.eval(depth)
    return depth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cameras", type=int)
    parser.add_argument("side", type=int, help="a multiple of 8")
    parser.add_argument("--variant", default="cuda_ad_rgb", help="Mitsuba's; only CUDA ones use OptiX")
    arguments = parser.parse_args()
    folder, cameras, side = arguments.folder, arguments.cameras, arguments.side

    mi.set_variant(arguments.variant)
    scene = load(folder / "triangles.f32")
    vectors = mi.Float(np.fromfile(folder / "cameras.f32", dtype=np.float32))
    dr.set_flag(dr.JitFlag.KernelHistory, True)
    milliseconds = []
    for _ in range(WARM_UP + FRAMES):
        depth = trace(scene, vectors, cameras, side)
        dr.sync_thread()
        milliseconds.append(
            sum(kernel["execution_time"] for kernel in dr.kernel_history([dr.KernelType.JIT]))
        )

    blocks = depth.numpy().reshape(cameras, side // BLOCK[1], side // BLOCK[0], BLOCK[1], BLOCK[0])
    np.ascontiguousarray(blocks.swapaxes(2, 3)).tofile(folder / "optix.f32")
    print(
        json.dumps({"mrays_per_s": cameras * side * side / statistics.median(milliseconds[WARM_UP:]) / 1e3})
    )


if __name__ == "__main__":
    main()
