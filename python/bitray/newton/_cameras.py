"""A Newton model's cameras, in their own frames."""

from fnmatch import fnmatch
from typing import Any

import numpy as np

from .._arrays import Floats
from .._aspect import FixedCameras
from .._errors import InputError
from ._visuals import Array, host


def by_world(owners: Array, items: Array, count: int) -> list[Array]:
    """The items that each world has: the global ones, whose owner is -1, and then its own."""
    items = items[np.argsort(owners[items], kind="stable")]
    shared, *each = np.split(items, np.searchsorted(owners[items], np.arange(count)))
    return [np.concatenate([shared, own]) for own in each]


def chosen(model: Any, patterns: str | list[str], count: int) -> Array:
    """The (worlds, cameras) indices of the cameras whose labels match."""
    globs = [patterns] if isinstance(patterns, str) else patterns
    found = np.flatnonzero([any(fnmatch(label, glob) for glob in globs) for label in model.camera_label])
    rows = by_world(host(model.camera_world), found, count)
    if len(lengths := set(map(len, rows))) > 1 or 0 in lengths:
        raise InputError(
            f"cameras is {patterns!r}, but must match as many in each world among "
            f"{sorted(set(model.camera_label))[:20]}; or give free_cameras"
        )
    return np.array(rows)


def clip(model: Any, cameras: Array) -> dict[str, float]:
    """The widest of their clipping ranges, since a renderer has one."""
    near, far = host(model.camera_clipping_range, 2)[cameras.ravel()].T
    return {"near": float(near.min()), "far": float(far.max())}


def mounted(model: Any, cameras: Array, aspect: float) -> Floats:
    """Each looks down its -Z axis, through an aperture that is widened to the image's aspect."""
    focal, ratio = host(model.camera_focal_length), aspect * host(model.camera_pixel_aspect_ratio)
    aperture, offset = (host(it, 2).T / focal for it in (model.camera_aperture, model.camera_aperture_offset))
    width = np.maximum(aperture[0], aperture[1] * ratio)
    rows = np.zeros((len(focal), 12), np.float32)
    rows[:, 3], rows[:, 4], rows[:, 5] = offset[0] - width / 2, offset[1] + width / ratio / 2, -1
    rows[:, 6], rows[:, 10] = width, -width / ratio
    return rows[cameras].view(FixedCameras)
