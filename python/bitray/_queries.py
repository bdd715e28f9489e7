"""The part of a renderer that casts users' own rays."""

import math
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from . import _arrays
from ._arrays import ArrayLike, Floats, Shape, broadcast, floats, from_bytes, integers
from ._base import Base
from ._errors import InputError
from ._guard import guarded_methods
from ._tensor import Tensor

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
    #: The triangle's index in its mesh, or the face of a shape.
    triangle: npt.NDArray[np.uint32]
    semantic: npt.NDArray[np.uint32]
    #: Geometric, of unit length, and facing the ray.
    normal: Floats
    #: Whether the ray met the outside of the triangle, by its winding.
    front: npt.NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class DeviceHits:
    """The same, in the renderer's own memory. Work that uses them waits for them on the GPU."""

    distance: Tensor
    instance: Tensor
    triangle: Tensor
    semantic: Tensor
    normal: Tensor


@guarded_methods
class Queries(Base):
    """Each query sees the scene and overlays of a `camera` as they are now set."""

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

    def launch_cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        near: float = 0.0,
        far: float = math.inf,
        camera: ArrayLike | None = None,
    ) -> DeviceHits:
        """Like `cast`, for (..., 3) arrays of one shape that may be on the GPU. On CUDA it returns at once.

        `camera` is one index, or one for each ray. By default, the first axis is that of the cameras.
        """
        batches: list[Shape] = []

        def check(name: str, shape: Shape) -> None:
            batches.append(shape if name == "camera" else _arrays.check_shape(name, shape, (3,)))
            if batches[-1] != batches[0]:
                raise InputError(f"{name} has the shape {shape}, but origins has {(*batches[0], 3)}")

        rays = self._input("origins", origins, check), self._input("directions", directions, check)
        batch, count = batches[0], self.settings.cameras
        if camera is None and count > 1 and batch[:1] != (count,):
            raise InputError(f"origins has the shape {(*batch, 3)}; give {count} rows of rays, or a camera")
        is_one = isinstance(camera, int | np.integer)
        each = None if camera is None or is_one else self._input("camera", camera, check, "int32")
        arrays = self._raw.launch_cast(*rays, near, far, camera if is_one else None, each)
        shapes, dtypes = [batch] * 4 + [(*batch, 3)], ["float32", "uint32", "uint32", "uint32", "float32"]
        return DeviceHits(*map(Tensor, arrays, shapes, dtypes))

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

    def is_clear(
        self, points: ArrayLike, clearance: ArrayLike, *, camera: ArrayLike = 0
    ) -> npt.NDArray[np.bool_]:
        """Whether each of (..., 3) points is at least `clearance` metres from every surface.

        All arguments broadcast.
        """
        balls = [(_arrays.points("points", points), 1), (floats("clearance", clearance)[..., None], 1)]
        *columns, cameras = broadcast([*balls, (integers("camera", camera), 0)])
        clear = self._raw.are_clear(np.concatenate(columns, axis=-1).tobytes(), cameras.tobytes())
        return from_bytes(clear, bool, cameras.shape)

    def sample_free_space(
        self,
        region: ArrayLike,
        count: int,
        *,
        clearance: ArrayLike,
        seed: ArrayLike = 0,
        camera: ArrayLike = 0,
    ) -> Floats:
        """(..., count, 3) uniform positions that are clear of every surface and inside no solid.

        `region` is the (..., 2, 3) least and greatest corner of a box, such as `Scene.bounds()`. All but
        `count` broadcast, so one call serves many worlds. Each gets the positions that it would get alone.
        """
        corners = _arrays.coordinates("region", region)
        _arrays.check_shape("region", corners.shape, (2, 3))
        others = floats("clearance", clearance), integers("seed", seed, "uint64"), integers("camera", camera)
        columns = broadcast([(corners, 2), *((each, 0) for each in others)])
        positions = self._raw.sample_free_spaces([each.tobytes() for each in columns], count)
        return from_bytes(positions, "float32", (*columns[-1].shape, count, 3))


def _rays(
    origins: ArrayLike, directions: ArrayLike, near: ArrayLike, far: ArrayLike, camera: ArrayLike
) -> tuple[Floats, npt.NDArray[np.uint32]]:
    if _arrays.place_of(origins) != _arrays.HOST:
        raise InputError("origins is not on the cpu; launch_cast takes and returns arrays on the GPU")
    vectors = [_arrays.points("origins", origins), floats("directions", directions, 3)]
    limits = [floats("near", near)[..., None], floats("far", far)[..., None]]
    *columns, cameras = broadcast(
        [*((each, 1) for each in vectors + limits), (integers("camera", camera), 0)]
    )
    return np.concatenate(columns, axis=-1), cameras
