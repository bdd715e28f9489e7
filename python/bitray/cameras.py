"""Cameras: float32 (..., 12) rows of position, dir_00, dir_du and dir_dv, in the world.

Pixel (x, y) of a W x H image, with row 0 on top, looks along
`dir_00 + (x + 0.5) / W * dir_du + (y + 0.5) / H * dir_dv`. Arguments broadcast against each other. Poses take
the camera's frame to the world; for a view or extrinsic matrix, use `bitray.poses.inverse` first.
"""

from typing import Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _arrays
from ._arrays import ArrayLike, Floats, floats, map_rows
from ._aspect import FittedCameras, FixedCameras
from ._errors import InputError
from ._guard import guarded
from .poses import looking_at

#: A camera's own axes. `flu`: +X forward, +Z up. `opencv`: +Z forward, +Y down. `opengl`: -Z forward, +Y up.
Convention: TypeAlias = Literal["flu", "opencv", "opengl"]

#: Which column of a pose is forward, left and up, and with which sign.
_AXES = {
    "flu": ([0, 1, 2], [1, 1, 1]),
    "opencv": ([2, 0, 1], [1, -1, -1]),
    "opengl": ([2, 0, 1], [-1, -1, 1]),
}


@guarded
def flu_poses(poses: ArrayLike, convention: Convention) -> Floats:
    """The poses that look along +X with +Z up, for cameras whose own axes follow a convention."""
    if convention not in _AXES:
        raise InputError(f"convention is {convention!r}, but must be one of {list(_AXES)}")
    columns, signs = _AXES[convention]
    return _arrays.poses("poses", poses)[..., [*columns, 3]] * np.array([*signs, 1], np.float32)


@guarded
def from_fov(
    poses: ArrayLike, fov: ArrayLike, *, aspect: ArrayLike | None = None, convention: Convention = "flu"
) -> Floats:
    """Cameras with a horizontal field of view in degrees.

    `aspect` is the view's width over its height. By default it is that of the renderer that gets them, so
    that pixels are square.
    """
    lens = (floats("fov", fov), 0), (floats("aspect", 1 if aspect is None else aspect), 0)
    cameras = map_rows("from_fov", (12,), (flu_poses(poses, convention), 2), *lens)
    return cameras.view(FittedCameras if aspect is None else FixedCameras)


@guarded
def from_intrinsics(
    poses: ArrayLike, k: ArrayLike, *, width: int, height: int, convention: Convention = "flu"
) -> Floats:
    """Cameras with (..., 3, 3) calibration matrices. As in OpenCV, the top left pixel's centre is (0, 0)."""
    matrices, size = floats("k", k, 3, 3), _arrays.integers("the size", (width, height)).astype(np.float32)
    if not np.all(matrices[..., 2, :] == [0, 0, 1]):
        raise InputError("k has a last row other than (0, 0, 1); is it transposed?")
    cameras = map_rows("from_intrinsics", (12,), (flu_poses(poses, convention), 2), (matrices, 2), (size, 1))
    return cameras.view(FixedCameras)


@guarded
def look_at(
    eyes: ArrayLike, targets: ArrayLike, fov: ArrayLike, *, aspect: ArrayLike | None = None
) -> Floats:
    """Cameras at `eyes` with `targets` in the middle of level images. See `from_fov`."""
    return from_fov(looking_at(eyes, targets), fov, aspect=aspect)


@guarded
def is_valid(cameras: ArrayLike) -> npt.NDArray[np.bool_]:
    """Whether each can be rendered: it is finite and in range, with a field of view below 180 degrees."""
    return map_rows("is_valid", (), (floats("cameras", cameras, 12), 1)).astype(bool)
