"""A scene's triangles and a batch of scattered cameras, in files that bitray and the peers can read."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

from programs import ProgramError, run

CAMERAS = 4096
FIELD_OF_VIEW = math.radians(80)

# The peers see every surface as solid, from both sides. Their distances should be ours within the tolerance.
SOLID, TWO_SIDED = "--no-alpha-masks", "--two-sided"
DEPTH = ("--outputs", "depth", SOLID, TWO_SIDED)
TOLERANCE = 1e-4

# A point in the open (FLU metres), and how far from it along each axis cameras may stand.
PLACES = {
    "sponza": ((0.0, 0.0, 1.5), 0.8),
    "bedroom": ((-0.4, -1.7, 1.4), 0.5),
    "white_room": ((-0.1, -6.2, 1.4), 0.7),
}


def scattered_cameras(eye: tuple[float, ...], spread: float, count: int = CAMERAS) -> npt.NDArray[np.float32]:
    """Square cameras in a cube around `eye`, with uniformly random orientations."""
    rng = np.random.default_rng(0)
    forward, hint = rng.normal(size=(2, count, 3))
    right = np.cross(forward, hint)
    forward, right = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (forward, right))
    side = 2 * math.tan(FIELD_OF_VIEW / 2)
    across, down = side * right, side * np.cross(forward, right)
    positions = np.asarray(eye) + spread * rng.uniform(-1, 1, size=(count, 3))
    return np.concatenate([positions, forward - (across + down) / 2, across, down], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Workload:
    """`folder` holds triangles.f32 (9 floats each) and cameras.f32 (12 floats each)."""

    scene: Path
    folder: Path

    @classmethod
    def write(cls, description: str, parent: Path, built: Path) -> "Workload":
        """From `FILE@X,Y,Z,SPREAD`, or a file alone if PLACES has its name."""
        file, _, numbers = description.partition("@")
        scene = Path(file)
        if numbers:
            x, y, z, spread = map(float, numbers.split(","))
            eye = (x, y, z)
        elif scene.stem in PLACES:
            eye, spread = PLACES[scene.stem]
        else:
            raise ProgramError(f"say where the cameras go, as in {file}@X,Y,Z,SPREAD")
        folder = parent / scene.stem
        folder.mkdir()
        run(built / "examples/export_triangles", scene, folder / "triangles.f32")
        scattered_cameras(eye, spread).tofile(folder / "cameras.f32")
        return cls(scene, folder)

    def triangle_count(self) -> int:
        return (self.folder / "triangles.f32").stat().st_size // 36

    def bitray_arguments(self, cameras: int, side: int) -> list[object]:
        """The scene, its first cameras and the image size, for `bitray render` or `bitray bench`."""
        path = self.folder / f"cameras-{cameras}.npy"
        np.save(path, np.fromfile(self.folder / "cameras.f32", np.float32).reshape(-1, 12)[:cameras])
        return [self.scene, "--cameras", path, "--size", f"{side}x{side}"]
