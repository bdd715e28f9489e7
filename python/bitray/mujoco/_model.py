"""A model as a scene and an asset."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np
import numpy.typing as npt

from .. import _arrays, poses
from .._arrays import ArrayLike, Floats
from .._guard import guarded
from .._scene import Asset, Part, Scene, Viewpoint
from ..cameras import flu_poses
from ._deformed import VISIBLE_GROUPS
from ._fields import Array, Fields
from ._labels import Labels
from ._lights import IMAGE_LIGHT, light_of, light_table
from ._surroundings import Surroundings
from ._table import keep_first_mirror, solids
from ._unwrap import at_rest, model_of
from ._visuals import Visuals


@dataclass(frozen=True, eq=False)
class Converted:
    """A model in bitray's terms. Each geom's `semantic` value is its id in the model."""

    #: The geoms that are not parts, the lights, the sky, and the cameras as viewpoints.
    scene: Scene
    #: A part for each other geom, to be posed with `Renderer.set_part_poses`.
    asset: Asset
    #: The geom id of each of those parts.
    moving_geoms: npt.NDArray[np.intp]
    #: The number of geoms in the model.
    geom_count: int

    def part_poses(self, geom_xpos: ArrayLike, geom_xmat: ArrayLike) -> Floats:
        """The (..., parts, 3, 4) poses for `MjData`'s arrays of these names, with any batch axes."""
        return frames("geom", geom_xpos, geom_xmat, self.geom_count, self.moving_geoms)


def frames(kind: str, xpos: ArrayLike, xmat: ArrayLike, count: int, chosen: npt.NDArray[np.intp]) -> Floats:
    """The poses of some of a model's geoms, sites or cameras."""
    positions, rotations = (
        _arrays.floats(f"{kind}_xpos", xpos, count, 3),
        _arrays.floats(f"{kind}_xmat", xmat),
    )
    batch = _arrays.check_shape(f"{kind}_xmat", rotations.shape, (count, 9), (count, 3, 3))
    return poses.from_rotation(
        positions[..., chosen, :], rotations.reshape(*batch, count, 3, 3)[..., chosen, :, :]
    )


@guarded
def convert(model: Any, groups: Collection[int] = VISIBLE_GROUPS) -> Converted:
    """Converts the visible geoms of these groups, and the model's lights, sky and cameras.

    Geoms that are welded to the world go into the scene. Its `ignored` names what only `Worlds` draws.
    """
    model = model_of(model)
    data, fields, visuals, labels = at_rest(model), Fields(model), Visuals(model), Labels(model)
    table = solids(fields, "geom", np.arange(model.ngeom), 0, groups)
    keep_first_mirror(table)
    visuals.meshes.add_height_fields(fields, table)
    scene, asset = stage_of(visuals, data), Asset()
    left_out = {
        "flexes": model.nflex,
        "skins": model.nskin,
        "sites": model.nsite,
        "tendons": model.ntendon,
        "image lights": (model.light_type == IMAGE_LIGHT).any(),
        "the motion of lights": lights_move(model),
    }
    scene.ignored = [what for what, present in left_out.items() if present]

    shown, is_moving = np.flatnonzero(table[0]["is_shown"]), moves(model)[model.geom_bodyid]
    for geom, pose in zip(shown.tolist(), frames_of(data, "geom", shown), strict=True):
        name = scene.class_names[geom] = labels.names[geom]
        visual = replace(visuals.instance(table[0, geom]), name=name)
        if is_moving[geom]:
            asset.add(Part(visual, name=name))
        else:
            scene.add(replace(visual, transform=pose))
    return Converted(scene, asset, shown[is_moving[shown]], model.ngeom)


def stage_of(visuals: Visuals, data: mujoco.MjData) -> Scene:
    """A model's scene without its geoms."""
    model, lights = visuals.model, light_table(Fields(visuals.model))[0]
    scene = Surroundings(visuals.textures).scene(data, lights, (), fog=False)
    scene.viewpoints, active = viewpoints(model, data), np.flatnonzero(lights["active"])
    scene.lights = [light_of(model, lights[k], data.light_xpos[k], data.light_xdir[k]) for k in active]
    return scene


def frames_of(data: mujoco.MjData, kind: str, chosen: npt.NDArray[np.intp]) -> Floats:
    positions = getattr(data, f"{kind}_xpos")
    return frames(kind, positions, getattr(data, f"{kind}_xmat"), len(positions), chosen)


def viewpoints(model: mujoco.MjModel, data: mujoco.MjData) -> list[Viewpoint]:
    views = flu_poses(frames_of(data, "cam", np.arange(model.ncam)), "opengl")
    return [Viewpoint(model.cam(k).name, pose, min(model.cam_fovy[k], 179)) for k, pose in enumerate(views)]


def moves(model: mujoco.MjModel) -> Array:
    """Whether each body has a joint or a mocap body between it and the world."""
    return np.asarray((model.body_weldid != 0) | (model.body_mocapid[model.body_rootid] >= 0))


def lights_move(model: mujoco.MjModel) -> bool:
    is_fixed = ~moves(model)[model.light_bodyid] & (
        model.light_mode == int(mujoco.mjtCamLight.mjCAMLIGHT_FIXED)
    )
    return bool((model.light_active.astype(bool) & ~is_fixed).any())
