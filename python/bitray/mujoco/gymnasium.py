"""Pixel observations for vectors of Gymnasium's MuJoCo environments."""

import copy
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium.spaces import Box, Dict

from .. import cameras
from .._errors import InputError
from .._guard import guarded
from .._output_format import OutputFormat
from . import _drawn
from ._unwrap import at_rest
from ._worlds import Worlds

__all__ = ["AddPixels"]


class AddPixels(gymnasium.vector.VectorObservationWrapper[Any, Any, Any, Any]):
    """Makes each observation a dictionary of `state`, the old one, and `pixels`, uint8 (height, width, 3).

    Args:
        env: A `SyncVectorEnv` or an `AsyncVectorEnv`, which may be wrapped. It needs no `render_mode`.
        camera: One of the model's. By default it is the first, or where there is none MuJoCo's free one.
        pixels_only: Whether an observation is the pixels alone.
        **options: As for `Worlds`, such as `width`, `height`, or an `output_format` for other pixels.
    """

    @guarded
    def __init__(
        self, env: Any, camera: str | int | None = None, *, pixels_only: bool = False, **options: Any
    ) -> None:
        super().__init__(env)
        if not hasattr(env.unwrapped, "get_attr"):
            raise InputError(f"{env} does not give access to the states of its environments")
        self._get_attr = env.unwrapped.get_attr
        # A copy, since the first environment's own may be randomised like the others'.
        model = copy.copy(self._get_attr("model")[0])
        is_free = camera is None and not model.ncam
        views: dict[str, Any] = {"free_cameras": 1} if is_free else {"cameras": camera or 0}
        chosen = options["output_format"] = options.get("output_format") or OutputFormat(alpha=False)
        self.worlds = Worlds(model, env.num_envs, outputs=["rgb"], **views, **options)
        settings, self._pixels_only = self.worlds.renderer.settings, pixels_only
        if is_free:
            camera_row = _free_camera(model, settings.width / settings.height)
            self.worlds.renderer.set_cameras(np.tile(camera_row, (env.num_envs, 1)))
        shape = self.worlds.renderer._lay_out()["rgb"].shape[1:]
        pixels = Box(0, 255 if chosen.color == "uint8" else 1, shape, np.dtype(chosen.color).type)
        self.single_observation_space = (
            pixels if pixels_only else Dict(state=env.single_observation_space, pixels=pixels)
        )
        self.observation_space = gymnasium.vector.utils.batch_space(
            self.single_observation_space, env.num_envs
        )

    def observations(self, observations: Any) -> Any:
        """Renders the environments as they now are."""
        states = self._get_attr("data")
        pixels = self.worlds.render(states, [state.model for state in states])["rgb"]
        return pixels if self._pixels_only else {"state": observations, "pixels": pixels}


def _free_camera(model: mujoco.MjModel, aspect: float) -> Any:
    camera, scene = mujoco.MjvCamera(), mujoco.MjvScene(model, maxgeom=0)
    mujoco.mjv_defaultFreeCamera(model, camera)
    mujoco.mjv_updateCamera(model, at_rest(model), camera, scene)
    pose = _drawn.pose_of(mujoco.mjv_averageCamera(*scene.camera))
    across = 2 * np.degrees(np.arctan(np.tan(np.radians(model.vis.global_.fovy) / 2) * aspect))
    return cameras.from_fov(pose, across, aspect=aspect, convention="opengl")
