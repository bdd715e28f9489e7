"""Lenses, lidars and noise, and the part of a renderer that sets them."""

from dataclasses import dataclass

import numpy as np

from . import _native
from ._arrays import ArrayLike, Floats, broadcast, floats, from_bytes, integers
from ._base import Base
from ._errors import InputError
from ._guard import guarded, guarded_methods

#: The most rays in a pattern.
_MAX_RAYS = 1 << 26


@guarded_methods
@dataclass(frozen=True)
class Lens:
    """How a camera's pixels map to rays. `Lens()` is a pinhole. Where a lens has no ray, pixels miss."""

    kind: str = "pinhole"
    parameters: tuple[float, ...] = ()

    @staticmethod
    def opencv(coefficients: ArrayLike) -> "Lens":
        """OpenCV's model: its 4, 5, 8, 12 or 14 distortion coefficients. K comes from the camera."""
        return Lens("opencv", tuple(floats("coefficients", coefficients).ravel().tolist()))

    @staticmethod
    def fisheye(coefficients: ArrayLike, fov: float) -> "Lens":
        """k1 to k4 of `cv2.fisheye`, and the image circle's angle in degrees. K comes from the camera."""
        return Lens("fisheye", (*floats("coefficients", coefficients).ravel().tolist(), fov))

    @staticmethod
    def equirectangular(horizontal_fov: float = 360, vertical_fov: float = 180) -> "Lens":
        """Longitude across and latitude down, over these spans in degrees."""
        return Lens("equirectangular", (horizontal_fov, vertical_fov))

    @staticmethod
    def orthographic(width: float, height: float) -> "Lens":
        """Parallel rays over a view of this size in metres."""
        return Lens("orthographic", (width, height))


@guarded_methods
@dataclass(eq=False, repr=False)
class RayTable:
    """A ray for each pixel, as (forward, left, up) in the camera's frame. Angles are in degrees."""

    #: (H, W, 3), at any length. Zero stands for no ray.
    directions: ArrayLike
    #: Where they start, if not at the camera.
    origins: ArrayLike | None = None

    @staticmethod
    def from_angles(azimuths: ArrayLike, elevations: ArrayLike) -> "RayTable":
        """Rays at azimuths to the left and elevations, which broadcast to (H, W)."""
        pair = (floats("azimuths", azimuths), 0), (floats("elevations", elevations), 0)
        angles = np.stack(broadcast(pair), axis=-1)
        if angles.ndim != 3:
            raise InputError(f"the angles have the shape {angles.shape[:-1]}, but must be (H, W)")
        return _pattern("angles", angles.shape[1], angles.shape[0], angles)

    @staticmethod
    def spinning(elevations: ArrayLike, columns: int) -> "RayTable":
        """A spinning lidar with a row for each beam. Straight ahead is in the middle column."""
        return _pattern("spinning", columns, floats("elevations", elevations).size, elevations)

    @staticmethod
    def spinning_even(beams: int, columns: int, top: float, bottom: float) -> "RayTable":
        """A spinning lidar whose beams are evenly spaced between two elevations."""
        return _pattern("spinning_even", columns, beams, (top, bottom))

    @staticmethod
    def raster(width: int, height: int, horizontal_fov: float, vertical_fov: float) -> "RayTable":
        """A solid-state lidar that scans a grid of equal angles."""
        return _pattern("raster", width, height, (horizontal_fov, vertical_fov))

    @staticmethod
    def rosette(points: int, petals: int, fov: float) -> "RayTable":
        """A solid-state lidar with two rotating prisms. Each row is one petal."""
        return _pattern("rosette", points, petals, fov)


def _pattern(kind: str, width: int, height: int, angles: ArrayLike) -> RayTable:
    if min(width, height) < 1 or int(width) * int(height) > _MAX_RAYS:
        raise InputError(f"the pattern has {width} x {height} rays, but must have from 1 to {_MAX_RAYS}")
    directions = _native.lidar(kind, width, height, floats("angles", angles).ravel().tolist())
    return RayTable(from_bytes(directions, "float32", (height, width, 3)))


@dataclass(frozen=True, kw_only=True)
class Noise:
    """A camera's noise, on linear colour and on `depth`, `range` and the points."""

    #: The standard deviation of each colour channel in the dark, where 1 is white.
    read: float = 0.0
    #: The variance that each unit of signal adds.
    shot: float = 0.0
    #: The standard deviation of a range, in metres.
    range: float = 0.0
    #: What is added to that for each square metre of squared range.
    range_quadratic: float = 0.0
    #: The chance that a pixel's range reads as a miss.
    dropout: float = 0.0


@guarded_methods
class Sensors(Base):
    """Noise depends only on the seed, the camera's stream, the frame's number and the pixel."""

    def set_lens(self, lens: Lens | RayTable, cameras: ArrayLike | None = None) -> None:
        """Gives cameras a lens, or a table of rays of the images' size."""
        if isinstance(lens, Lens):
            return self._raw.set_lens(self._cameras(cameras), lens.kind, lens.parameters)
        directions = self._per_pixel("directions", lens.directions).tobytes()
        origins = b"" if lens.origins is None else self._per_pixel("origins", lens.origins).tobytes()
        self._raw.set_rays(self._cameras(cameras), self.device._raw, directions, origins)

    def set_noise(self, noise: Noise, cameras: ArrayLike | None = None) -> None:
        """Gives cameras noise."""
        self._raw.set_noise(self._cameras(cameras), noise)

    def set_seed(self, seed: int) -> None:
        """Sets the 64-bit seed of all noise and all paths."""
        self._raw.set_seed(seed)

    def set_streams(self, streams: ArrayLike, cameras: ArrayLike | None = None) -> None:
        """Sets the numbers that tell cameras' noise apart. At first they are the cameras' indices."""
        chosen = self._cameras(cameras)
        self._raw.set_streams(chosen, self._for_each("streams", integers("streams", streams), chosen))

    @property
    @guarded
    def frame_number(self) -> int:
        """The number of the next frame, which counts launches unless `progressive`. Set it for a replay."""
        return self._raw.frame_number()

    @frame_number.setter
    def frame_number(self, number: int) -> None:
        self._raw.set_frame_number(number)

    def _per_pixel(self, name: str, vectors: ArrayLike) -> Floats:
        array, shape = floats(name, vectors), (self.settings.height, self.settings.width, 3)
        if array.shape != shape:
            raise InputError(f"{name} has the shape {array.shape}, but the images need {shape}")
        return array
