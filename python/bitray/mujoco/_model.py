from collections.abc import Collection
from dataclasses import dataclass, replace

import mujoco
import numpy as np
import numpy.typing as npt

from .. import _arrays, poses
from .._arrays import ArrayLike, Floats
from .._errors import InputError
from .._mesh import Mesh
from .._scene import Asset, Part, Scene, Viewpoint
from ..cameras import flu_poses
from . import _looks
from ._shapes import mesh_of

#: The geom groups that MuJoCo shows unless it is told otherwise.
VISIBLE_GROUPS = (0, 1, 2)


@dataclass(frozen=True, eq=False)
class Converted:
    """A model in bitray's terms. Each geom's `semantic` value is its id in the model."""

    #: The geoms that are welded to the world, the lights, the sky, and the cameras as viewpoints.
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
    """The poses of some of a model's geoms or cameras."""
    positions, rotations = (
        _arrays.floats(f"{kind}_xpos", xpos, count, 3),
        _arrays.floats(f"{kind}_xmat", xmat),
    )
    batch = _arrays.check_shape(f"{kind}_xmat", rotations.shape, (count, 9), (count, 3, 3))
    return poses.from_rotation(
        positions[..., chosen, :], rotations.reshape(*batch, count, 3, 3)[..., chosen, :, :]
    )


def at_rest(model: mujoco.MjModel) -> mujoco.MjData:
    if not isinstance(model, mujoco.MjModel):
        raise InputError(f"expected an MjModel, but got {type(model).__name__}")
    data = mujoco.MjData(model)
    for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight:
        stage(model, data)
    return data


def convert(model: mujoco.MjModel, groups: Collection[int] = VISIBLE_GROUPS) -> Converted:
    """Converts the visible geoms of these groups, and the model's lights, sky and cameras."""
    data, textures = at_rest(model), _looks.images(model)
    scene, asset, moving = _stage(model, data), Asset(), []
    scene.background = _looks.sky(model, textures)
    meshes: dict[tuple[float, ...], Mesh] = {}

    def shared_mesh(geom: int) -> Mesh:
        key = (model.geom_type[geom], model.geom_dataid[geom], *model.geom_size[geom])
        if key not in meshes:
            meshes[key] = mesh_of(model, geom)
        return meshes[key]

    for geom in range(model.ngeom):
        if model.geom_group[geom] not in groups or _looks.rgba_of(model, geom)[3] == 0:
            continue
        body = model.geom_bodyid[geom]
        name = scene.class_names[geom] = model.geom(geom).name or f"{model.body(body).name}/{geom}"
        visual = replace(_looks.visual_of(model, geom, textures, shared_mesh), semantic=geom, name=name)
        if _moves(model, body):
            asset.add(Part(visual, name=name))
            moving.append(geom)
        else:
            visual.transform = poses.from_rotation(data.geom_xpos[geom], data.geom_xmat[geom].reshape(3, 3))
            scene.add(visual)
    return Converted(scene, asset, np.array(moving, np.intp), model.ngeom)


def _moves(model: mujoco.MjModel, body: int) -> bool:
    return bool(model.body_weldid[body] != 0 or model.body_mocapid[model.body_rootid[body]] >= 0)


def _stage(model: mujoco.MjModel, data: mujoco.MjData) -> Scene:
    """The scene without its geoms."""
    is_image = model.light_type == int(mujoco.mjtLightType.mjLIGHT_IMAGE)
    lights = np.flatnonzero(model.light_active.astype(bool) & ~is_image).tolist()
    views = flu_poses(
        frames("cam", data.cam_xpos, data.cam_xmat, model.ncam, np.arange(model.ncam)), "opengl"
    )
    left_out = {
        "flexes": model.nflex,
        "skins": model.nskin,
        "sites": model.nsite,
        "tendons": model.ntendon,
        "image lights": is_image.any(),
        "the motion of lights": any(_moves(model, body) for body in model.light_bodyid[lights]),
    }
    return Scene(
        lights=[_looks.light_of(model, data, light) for light in lights],
        ambient=_looks.ambient(model, lights),
        viewpoints=[Viewpoint(model.cam(k).name, pose, model.cam_fovy[k]) for k, pose in enumerate(views)],
        ignored=[what for what, present in left_out.items() if present],
    )
