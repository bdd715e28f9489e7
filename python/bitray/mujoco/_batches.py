"""The states and the models of many worlds: lists of MuJoCo's own, or the batches of MuJoCo Warp and MJX."""

from collections.abc import Collection, Iterable
from typing import Any

import mujoco
import numpy as np

from .._arrays import HOST, place_of
from .._errors import InputError
from .._tensor import Tensor
from ._fields import Array
from ._unwrap import data_of, model_of


class HostBatch:
    """An `MjData` for each world."""

    def __init__(self, data: Any, count: int) -> None:
        self.states = [data_of(world) for world in _listed(data)]
        if len(self.states) != count:
            raise InputError(f"data has {len(self.states)} worlds, but must have {count}")

    def arrays(self, names: Collection[str]) -> dict[str, Any]:
        return {name: np.array([getattr(world, name) for world in self.states]) for name in names}

    def output(self, tensor: Tensor) -> Any:
        return tensor.numpy()


class WarpBatch:
    """A `mujoco_warp.Data`."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def arrays(self, names: Collection[str]) -> dict[str, Any]:
        # Newer releases keep the rotations of geoms and sites as quaternions.
        held = {name: name if hasattr(self._data, name) else name.replace("xmat", "xquat") for name in names}
        return {name: getattr(self._data, field) for name, field in held.items()}

    def output(self, tensor: Tensor) -> Any:
        import warp

        return warp.from_dlpack(_beside(self._data.geom_xpos, tensor))


class MjxBatch:
    """An `mjx.Data` with an axis of worlds. It holds no lights, so those are posed here."""

    def __init__(self, data: Any, model: mujoco.MjModel, batched_model: Any) -> None:
        self._data, self._model = data, model
        self._mounts = batched_model if library_of(batched_model) == "mjx" else model

    def arrays(self, names: Collection[str]) -> dict[str, Any]:
        from ._mjx_lights import light_poses

        lights = light_poses(self._model, self._mounts, self._data) if "light_xpos" in names else {}
        owners = {name: self._data if hasattr(self._data, name) else self._data._impl for name in names}
        return {name: getattr(owner, name) for name, owner in owners.items() if name not in lights} | lights

    def output(self, tensor: Tensor) -> Any:
        import jax

        return jax.numpy.from_dlpack(_beside(self._data.geom_xpos, tensor))


Batch = HostBatch | WarpBatch | MjxBatch


def batch_of(data: Any, count: int, model: mujoco.MjModel, batched_model: Any) -> Batch:
    library = library_of(data)
    if library == "warp":
        return WarpBatch(data)
    return MjxBatch(data, model, batched_model) if library == "mjx" else HostBatch(data, count)


def library_of(value: object) -> str:
    module = type(value).__module__
    return "warp" if module.startswith("mujoco_warp") else "mjx" if module.startswith("mujoco.mjx") else ""


def is_traced(*values: Any) -> bool:
    """Whether any is MJX's, within `jit`, `vmap` or `scan`."""
    if "mjx" not in map(library_of, values):
        return False
    import jax

    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def model_fields(models: Any, own: dict[str, Array]) -> dict[str, Any]:
    """Those of the `own` fields that a batched model or a list of models has, as it holds them."""
    names = [name for name, default in own.items() if default.size]
    if library_of(models):
        return {name: getattr(models, name) for name in names if getattr(models, name, None) is not None}
    each = [model_of(model) for model in _listed(models)]
    return {name: np.array([getattr(model, name) for model in each]) for name in names}


def by_world(name: str, found: Any, default: Array, count: int) -> Array | None:
    """One of those with an axis of worlds, on the host. `None` stands for the `default`."""
    is_warp = hasattr(found, "numpy")
    values = np.array(found.numpy() if is_warp else found)
    rows, remainder = divmod(values.size, default.size)
    if remainder or not (rows in (1, count) or (is_warp and rows)):
        raise InputError(
            f"the model's {name} has the shape {values.shape}, but must be {(count, *default.shape)}"
        )
    values = values.reshape(rows, *default.shape)
    is_own = (values == default.astype(values.dtype)).all()
    # MuJoCo Warp's worlds take turns with the rows.
    return None if is_own else values[np.arange(count if rows > 1 else 1) % rows]


def _listed(items: Any) -> Iterable[Any]:
    return items if isinstance(items, Iterable) else [items]


def _beside(array: Any, tensor: Tensor) -> Any:
    """The tensor, or its copy on the host if the array is there."""
    return tensor.numpy() if place_of(array) == HOST else tensor
