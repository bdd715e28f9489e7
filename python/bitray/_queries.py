"""The part of a renderer that casts users' own rays."""

import math
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from . import _arrays
from ._arrays import ArrayLike, Floats, broadcast, floats, from_bytes, integers
from ._base import Base
from ._errors import InputError
from ._guard import guarded_methods

_HIT = np.dtype(
    [
        ("distance", "f4"),
        ("instance", "u4"),
        ("triangle", "u4"),
        ("semantic", "u4"),
        ("normal", "f4", 3),
        ("front", "u4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Hits:
    """What each ray hit. A miss has an infinite distance, ids of `MISS` and a normal of 0."""

    #: In metres.
    distance: Floats
    instance: npt.NDArray[np.uint32]
    #: The triangle's index in its mesh.
    triangle: npt.NDArray[np.uint32]
    semantic: npt.NDArray[np.uint32]
    #: Geometric, of unit length, and facing the ray.
    normal: Floats
    #: Whether the ray met the outside of the triangle, by its winding.
    front: npt.NDArray[np.bool_]


@guarded_methods
class Queries(Base):
    """Each query sees the scene and overlays of a `camera` as they are now set, and waits for the device."""

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        near: ArrayLike = 0.0,
        far: ArrayLike = math.inf,
        camera: ArrayLike = 0,
    ) -> Hits:
        """The nearest hit of each ray, between `near` and `far` metres. All arguments broadcast."""
        rays, cameras = _rays(origins, directions, near, far, camera)
        hits = from_bytes(self._raw.cast(rays.tobytes(), cameras.tobytes()), _HIT, cameras.shape)
        distance, instance, triangle, semantic, normal, front = (
            hits[name].copy() for name in _HIT.names or ()
        )
        return Hits(distance, instance, triangle, semantic, normal, front.astype(bool))

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        near: ArrayLike = 0.0,
        far: ArrayLike = math.inf,
        camera: ArrayLike = 0,
    ) -> npt.NDArray[np.bool_]:
        """Whether each ray hits anything. It is faster than `cast`."""
        rays, cameras = _rays(origins, directions, near, far, camera)
        return from_bytes(self._raw.occluded(rays.tobytes(), cameras.tobytes()), bool, cameras.shape)

    def is_clear(self, points: ArrayLike, clearance: float, *, camera: int = 0) -> npt.NDArray[np.bool_]:
        """Whether each of (..., 3) points is at least `clearance` metres from every surface."""
        array = _arrays.points("points", points)
        return from_bytes(self._raw.is_clear(camera, array.tobytes(), clearance), bool, array.shape[:-1])

    def sample_free_space(
        self, region: ArrayLike, count: int, *, clearance: float, seed: int = 0, camera: int = 0
    ) -> Floats:
        """(count, 3) uniform positions that are clear of every surface and inside no solid.

        `region` is the least and the greatest corner of a box, such as `Scene.bounds()`.
        """
        corners = _arrays.coordinates("region", region)
        if corners.shape != (2, 3):
            raise InputError(f"region has the shape {corners.shape}, but must be (2, 3)")
        positions = self._raw.sample_free_space(corners.tolist(), clearance, seed, camera, count)
        return from_bytes(positions, "float32", (-1, 3))


def _rays(
    origins: ArrayLike, directions: ArrayLike, near: ArrayLike, far: ArrayLike, camera: ArrayLike
) -> tuple[Floats, npt.NDArray[np.uint32]]:
    vectors = [_arrays.points("origins", origins), floats("directions", directions, 3)]
    limits = [floats("near", near)[..., None], floats("far", far)[..., None]]
    *columns, cameras = broadcast(
        [*((each, 1) for each in vectors + limits), (integers("camera", camera), 0)]
    )
    return np.concatenate(columns, axis=-1), cameras
