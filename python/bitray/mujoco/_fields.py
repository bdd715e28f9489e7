"""The fields of a model that decide how it looks, each either the model's own or given for every world."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import mujoco
import numpy as np
import numpy.typing as npt

from .._errors import InputError

Array: TypeAlias = npt.NDArray[Any]

#: The installed MuJoCo's major and minor version.
RELEASE = tuple(map(int, mujoco.mj_versionString().split(".")[:2]))

_SOLID = "type dataid size rgba matid group castshadow"
_NAMES = {
    "geom": _SOLID,
    "site": _SOLID,
    "tendon": "rgba matid",
    "skin": "rgba matid",
    "flex": "rgba matid",
    "mat": "rgba texid texrepeat texuniform emission specular shininess reflectance metallic roughness",
    "hfield": "size data",
    "light": "type active castshadow diffuse ambient specular attenuation cutoff exponent",
    "cam": "projection fovy sensorsize intrinsic distortion",
}


class Fields:
    """Each field has a first axis of worlds, whose length is 1 where they all share it."""

    def __init__(self, model: mujoco.MjModel, count: int = 1, *, has_textures: bool = True) -> None:
        self.model, self.count, self.has_textures = model, count, has_textures
        names = (f"{kind}_{name}" for kind, names in _NAMES.items() for name in names.split())
        #: These are views, so they follow the model. Older releases lack some.
        self.own: dict[str, Array] = {name: getattr(model, name) for name in names if hasattr(model, name)}
        self.note_edits()
        #: Those that are given for each world.
        self.given: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        return self.given[name] if name in self.given else self.own[name][None]

    def get(self, name: str, default: Any) -> Any:
        return self[name] if name in self.own else default

    def worlds(self, *kinds: str) -> int:
        """The number of worlds that differ in the fields of these kinds: 1, or all."""
        return max((len(values) for name, values in self.given.items() if kind_of(name) in kinds), default=1)

    def edited(self) -> set[str]:
        """The kinds of the fields that were edited in the model since `note_edits`."""
        return {kind_of(name) for name, values, seen in self._seen if values.tobytes() != seen}

    def note_edits(self) -> None:
        self._seen = [(name, values, values.tobytes()) for name, values in self.own.items() if values.size]

    def with_given(self, fields: Mapping[str, Array | None]) -> dict[str, Array]:
        """What `given` would be with these, once they are checked. `None` restores the model's own."""
        if unknown := fields.keys() - self.own.keys():
            raise InputError(
                f"{min(unknown)} is not among the fields that can differ by world, {list(self.own)}; "
                "positions and directions come with the state"
            )
        merged = {**self.given, **fields}
        return {name: self._checked(name, values) for name, values in merged.items() if values is not None}

    def _checked(self, name: str, values: Array) -> Array:
        own = self.own[name]
        if values.shape not in (own.shape, (1, *own.shape), (self.count, *own.shape)):
            raise InputError(f"{name} has the shape {values.shape}, but must be {(self.count, *own.shape)}")
        if own.dtype.kind == "i" and values.dtype.kind not in "iu":
            raise InputError(f"{name} has the dtype {values.dtype}, but must hold integers")
        return values.astype(own.dtype).reshape(-1 if own.size else 1, *own.shape)


def kind_of(name: str) -> str:
    return name.partition("_")[0]


def require(name: str, values: Array, holds: Array, requirement: str) -> None:
    """Names the first world and element of a field for which something does not hold."""
    if not holds.all():
        world, element, *_ = place = tuple(np.argwhere(~holds)[0])
        raise InputError(f"{name}[{element}] is {values[place]} in world {world}, but must be {requirement}")


def finite(fields: Fields, name: str) -> Array:
    values = fields[name]
    require(name, values, np.isfinite(values), "finite")
    return values
