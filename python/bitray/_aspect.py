"""Cameras that take their aspect ratio from the images that they are given to.

Twelve numbers cannot say that, so the array's class does. Slicing, joining, arithmetic and pickling keep it.
"""

from typing import Any

import numpy as np

from ._arrays import ArrayLike, Floats, floats, map_rows, require_camera_precision


class _Cameras(np.ndarray[Any, Any]):
    __array_priority__ = 1.0

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        """What is computed from cameras is plain, unless it is cameras again."""
        return array.view(type(self)) if array.shape[-1:] == (12,) else array.view(np.ndarray)[()]


class FixedCameras(_Cameras):
    """They have the aspect ratio that was asked for."""


class FittedCameras(_Cameras):
    """They are square until a renderer fits their height to its images."""

    __array_priority__ = 2.0


class WidenedCameras(FittedCameras):
    """They are square until a renderer widens them along its images' longer side."""


def kind_of(cameras: object) -> type[Any] | None:
    """The class that says how these cameras, or the first in a list of them, are to be fitted."""
    if isinstance(cameras, list | tuple) and cameras:
        return kind_of(cameras[0])
    return type(cameras) if isinstance(cameras, _Cameras) else None


def as_rows(name: str, cameras: ArrayLike) -> Floats:
    """(N, 12) cameras of the same kind."""
    require_camera_precision(name, cameras)
    return floats(name, cameras, 12).reshape(-1, 12).view(kind_of(cameras) or np.ndarray)


def fitted(cameras: Any, width: int, height: int) -> Any:
    """The cameras, with those that leave it open fitted to give square pixels."""
    kind = kind_of(cameras)
    if width == height or kind is None or not issubclass(kind, FittedCameras):
        return cameras
    side = min(width, height) if kind is WidenedCameras else width
    arguments = (floats("cameras", cameras, 12), 1), (np.array([width / side, height / side], np.float32), 1)
    return map_rows("zoomed_out_if_square", (12,), *arguments).view(FixedCameras)


def are_square(cameras: Floats) -> bool:
    return bool(map_rows("is_square", (), (cameras, 1)).all())
