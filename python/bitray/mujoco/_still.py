"""All that MuJoCo draws of a model at rest, as one scene."""

from dataclasses import replace

import mujoco

from .. import poses
from .._scene import Scene, Viewpoint
from ..cameras import flu_poses
from . import _drawn
from ._labels import Labels
from ._model import stage_of
from ._table import keep_first_mirror
from ._unwrap import at_rest
from ._visuals import Visuals

#: Room in MuJoCo's scene for what is neither a geom nor a site.
_SPARE_GEOMS = 10_000


def scene_at_rest(model: mujoco.MjModel) -> Scene:
    data, visuals, labels = at_rest(model), Visuals(model), Labels(model)
    drawn, camera = (
        mujoco.MjvScene(model, maxgeom=model.ngeom + model.nsite + _SPARE_GEOMS),
        mujoco.MjvCamera(),
    )
    mujoco.mjv_defaultFreeCamera(model, camera)
    objects = int(mujoco.mjtCatBit.mjCAT_STATIC) | int(mujoco.mjtCatBit.mjCAT_DYNAMIC)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, objects, drawn)
    eye, geoms = mujoco.mjv_averageCamera(*drawn.camera), drawn.geoms[: drawn.ngeom]
    table, positions, rotations = _drawn.read_geoms(visuals, drawn, geoms, eye, 1)
    keep_first_mirror(table)

    scene = stage_of(visuals, data)
    scene.class_names = labels.names
    scene.viewpoints.append(
        Viewpoint("free", flu_poses(_drawn.pose_of(eye), "opengl"), model.vis.global_.fovy)
    )
    for geom, cell, pose in zip(geoms, table[0], poses.from_rotation(positions, rotations)[0], strict=False):
        label = labels.label(geom.objid, geom.objtype)
        scene.add(replace(visuals.instance(cell), transform=pose, semantic=label, name=labels.names[label]))
    return scene
