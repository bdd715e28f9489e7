"""Rows of floats that change how each camera's world looks, for `Renderer.set_looks` and the like.

Arguments broadcast against each other, and each default changes nothing. A factor on a colour is one
number, or ends in an axis of red, green and blue. Rows may also be made on the GPU, with their columns in the
order of the arguments.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ._arrays import ArrayLike, Floats, broadcast, colors, floats
from ._guard import guarded


@dataclass(frozen=True, kw_only=True)
class Group:
    """The things that share a look. An instance or a slot counts before a class."""

    #: Ids of a scene's instances.
    instances: Sequence[int] = ()
    #: Slots, in every overlay.
    slots: Sequence[int] = ()
    #: Values of the `semantic` output.
    classes: Sequence[int] = ()


@guarded
def atmospheres(
    *,
    ambient: ArrayLike = 1,
    background: ArrayLike = 1,
    background_yaw: ArrayLike = 0,
    exposure: ArrayLike = 1,
) -> Floats:
    """(..., 8): factors on ambient light and the background, its yaw in radians, and an exposure factor."""
    factors = _vector("ambient", ambient), _vector("background", background)
    return _rows(*factors, _scalar("background_yaw", background_yaw), _scalar("exposure", exposure))


@guarded
def light_changes(*, intensity: ArrayLike = 1, offset: ArrayLike = 0, direction: ArrayLike = 0) -> Floats:
    """(..., 9): a factor on intensity, a shift in metres, and a new direction unless that is zero."""
    return _rows(_vector("intensity", intensity), _vector("offset", offset), _vector("direction", direction))


@guarded
def looks(
    *,
    color: ArrayLike = 1,
    metallic: ArrayLike = -1,
    roughness: ArrayLike = -1,
    emission: ArrayLike = 1,
    material: ArrayLike = -1,
) -> Floats:
    """(..., 7): factors on colour and emission, a new finish, and a palette index. Negatives keep the old."""
    scalars = {"metallic": metallic, "roughness": roughness, "emission": emission, "material": material}
    return _rows(
        _vector("color", colors("color", color)), *(_scalar(name, value) for name, value in scalars.items())
    )


def _scalar(name: str, value: ArrayLike) -> Floats:
    return floats(name, value)[..., None]


def _vector(name: str, value: ArrayLike) -> Floats:
    array = floats(name, value)
    return floats(name, array, 3) if array.ndim else np.full(3, array)


def _rows(*columns: Floats) -> Floats:
    return np.concatenate(broadcast([(column, 1) for column in columns]), axis=-1)
