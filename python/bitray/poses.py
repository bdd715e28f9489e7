"""Poses: float32 (..., 3, 4) matrices [R t] that take local points to their parent's frame, in metres.

Arguments broadcast against each other, and poses may also come as (..., 4, 4) or (..., 12). The arithmetic is
bitray's own, so the bits are the same on every platform.
"""

from typing import Literal, TypeAlias

import numpy as np

from . import _arrays
from ._arrays import ArrayLike, Floats, floats, map_rows
from ._errors import InputError
from ._guard import guarded

#: Where a quaternion has its scalar part: first as in MuJoCo and Isaac, or last as in SciPy and ROS.
Order: TypeAlias = Literal["wxyz", "xyzw"]

_ORIGIN = (0.0, 0.0, 0.0)


@guarded
def identity() -> Floats:
    """The pose that changes nothing."""
    return np.eye(3, 4, dtype=np.float32)


@guarded
def from_rotation(positions: ArrayLike, rotations: ArrayLike) -> Floats:
    """Poses from (..., 3) positions and (..., 3, 3) rotation matrices."""
    columns = [
        (floats("rotations", rotations, 3, 3), 2),
        (_arrays.points("positions", positions)[..., None], 2),
    ]
    return np.concatenate(_arrays.broadcast(columns), axis=-1)


@guarded
def from_translation(positions: ArrayLike) -> Floats:
    """Pure translations."""
    return from_rotation(positions, np.eye(3))


@guarded
def from_scale(scales: ArrayLike) -> Floats:
    """A scale along each axis, for a static instance."""
    return from_rotation(_ORIGIN, np.where(np.eye(3), floats("scales", scales, 3)[..., None], 0))


@guarded
def from_quaternion(positions: ArrayLike, quaternions: ArrayLike, *, order: Order) -> Floats:
    """Poses from (..., 3) positions and (..., 4) quaternions of any length but zero."""
    if order not in ("wxyz", "xyzw"):
        raise InputError(f"order is {order!r}, but must be 'wxyz' or 'xyzw'")
    xyzw = floats("quaternions", quaternions, 4)[..., [order.index(letter) for letter in "xyzw"]]
    return map_rows("from_quaternion", (3, 4), (_arrays.points("positions", positions), 1), (xyzw, 1))


@guarded
def from_axis_angle(positions: ArrayLike, axes: ArrayLike, radians: ArrayLike) -> Floats:
    """Poses from positions and right-handed rotations about (..., 3) axes."""
    vectors = (_arrays.points("positions", positions), 1), (floats("axes", axes, 3), 1)
    return map_rows("from_axis_angle", (3, 4), *vectors, (floats("radians", radians), 0))


@guarded
def looking_at(eyes: ArrayLike, targets: ArrayLike) -> Floats:
    """Poses at `eyes` whose +X axes point at `targets` and whose +Y axes are level."""
    return map_rows(
        "looking_at", (3, 4), (_arrays.points("eyes", eyes), 1), (floats("targets", targets, 3), 1)
    )


@guarded
def compose(parents: ArrayLike, children: ArrayLike) -> Floats:
    """The poses that apply `children` first and then `parents`, such as a body's and its camera's mount."""
    pair = _arrays.poses("parents", parents), _arrays.poses("children", children)
    return map_rows("compose", (3, 4), (pair[0], 2), (pair[1], 2))


@guarded
def inverse(poses: ArrayLike) -> Floats:
    """The poses that undo these."""
    return map_rows("inverse", (3, 4), (_arrays.poses("poses", poses), 2))


@guarded
def transform(poses: ArrayLike, points: ArrayLike) -> Floats:
    """(..., 3) local points in the parent's frame."""
    return map_rows("point", (3,), (_arrays.poses("poses", poses), 2), (floats("points", points, 3), 1))
