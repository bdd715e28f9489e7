"""Where MuJoCo puts its lights, which MJX does not work out."""

from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

_MOUNTS = "light_pos", "light_dir", "light_pos0", "light_poscom0", "light_dir0"
_TRACK, _TRACK_COM, _TARGET, _TARGET_COM = (
    int(getattr(mujoco.mjtCamLight, f"mjCAMLIGHT_{name}"))
    for name in ("TRACK", "TRACKCOM", "TARGETBODY", "TARGETBODYCOM")
)


def light_poses(model: mujoco.MjModel, mounts: Any, data: Any) -> dict[str, Any]:
    """`light_xpos` and `light_xdir`. Lights lie in their bodies as in `mounts`, a model of either kind."""
    links = np.stack([model.light_mode, model.light_bodyid, model.light_targetbodyid])
    bodies = data.xpos, data.xmat, data.subtree_com
    return dict(_compiled(links, [getattr(mounts, name) for name in _MOUNTS], bodies))


def _pose(links: Any, mounts: list[Any], bodies: tuple[Any, Any, Any]) -> dict[str, Any]:
    (mode, body, target), (xpos, xmat, com) = links, bodies
    position, direction, offset, com_offset, tracked_direction = mounts
    mode, has_target = mode[:, None], target[:, None] >= 0
    # A product of matrices would round to fewer bits on a GPU.
    position, direction = ((xmat[..., body, :, :] * it[..., None, :]).sum(-1) for it in (position, direction))
    position = jnp.where(mode == _TRACK, offset, position) + xpos[..., body, :]
    position = jnp.where(mode == _TRACK_COM, com[..., body, :] + com_offset, position)
    direction = jnp.where((mode == _TRACK) | (mode == _TRACK_COM), tracked_direction, direction)
    for aiming, places in (_TARGET, xpos), (_TARGET_COM, com):
        direction = jnp.where((mode == aiming) & has_target, places[..., target, :] - position, direction)
    return {
        "light_xpos": position,
        "light_xdir": direction / jnp.linalg.norm(direction, axis=-1, keepdims=True),
    }


_compiled = jax.jit(_pose)
