"""MuJoCo's own structures, from the objects that other libraries keep them in."""

from typing import Any

import mujoco

from .._errors import InputError


def model_of(source: Any) -> mujoco.MjModel:
    return _inner(source, mujoco.MjModel, "model")


def data_of(source: Any) -> mujoco.MjData:
    return _inner(source, mujoco.MjData, "data")


def is_from_dm_control(source: Any) -> bool:
    kinds = type(getattr(source, "physics", source)).__mro__
    return any(kind.__module__.startswith("dm_control.") for kind in kinds)


def at_rest(model: mujoco.MjModel) -> mujoco.MjData:
    """The model's default pose, with all that drawing needs."""
    data = mujoco.MjData(model)
    for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex, mujoco.mj_tendon:
        stage(model, data)
    return data


def _inner(source: Any, kind: Any, name: str) -> Any:
    """Gymnasium's environments have `unwrapped`. dm_control's have `physics`, and its structures `ptr`."""
    found = source
    for step in "unwrapped", "physics", name, "ptr":
        if isinstance(found, kind):
            break
        found = getattr(found, step, found)
    if not isinstance(found, kind):
        raise InputError(f"expected an {kind.__name__}, but got {type(source).__name__}")
    return found
