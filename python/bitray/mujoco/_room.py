"""A scene around a model. It is moved into the model's frame, so that poses and outputs stay MuJoCo's."""

import math
from dataclasses import replace

import numpy as np

from .. import poses
from .._arrays import ArrayLike, Floats
from .._errors import InputError
from .._look import Gradient, Light, Vector
from .._scene import Scene
from ._labels import Labels


def around(room: Scene, pose: ArrayLike | None, labels: Labels) -> Scene:
    """The room, as a model that stands at a pose in it has it."""
    if not isinstance(room, Scene):
        raise InputError(f"room must be a Scene, but is {type(room).__name__}")
    instances = labels.relabelled(room.instances, room.class_names)
    if pose is None:
        return replace(room, instances=instances)
    to_model = poses.inverse(pose)
    turn = to_model * np.array([1, 1, 1, 0], np.float32)

    def moved(light: Light) -> Light:
        position, direction = (
            poses.transform(to_model, light.position),
            poses.transform(turn, light.direction),
        )
        return replace(light, position=position, direction=direction)

    return replace(
        room,
        instances=[replace(each, transform=poses.compose(to_model, each.transform)) for each in instances],
        lights=[moved(light) for light in room.lights],
        viewpoints=[replace(each, pose=poses.compose(to_model, each.pose)) for each in room.viewpoints],
        background=_turned(room.background, turn),
    )


def _turned(background: Vector | Gradient, turn: Floats) -> Vector | Gradient:
    if not isinstance(background, Gradient) and np.asarray(background).ndim < 3:
        return background
    if abs(turn[2, 2] - 1) > 1e-6:
        raise InputError("pose tilts the model, so the room's background must be a single colour")
    if isinstance(background, Gradient):
        return background
    panorama = np.asarray(background)
    columns = round(math.atan2(turn[1, 0], turn[0, 0]) / math.tau * panorama.shape[1])
    return np.roll(panorama, -columns, axis=1)
