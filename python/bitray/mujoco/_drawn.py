"""Tables of the geoms and the lights in an `MjvScene`."""

from collections.abc import Sequence

import mujoco
import numpy as np

from .. import poses
from .._errors import UnsupportedError
from . import _flexes, _meshes
from ._fields import Array, Fields
from ._lights import LIGHT, switch_off
from ._table import BOX, CYLINDER, FLEX, HFIELD, MESH, SDF, SKIN, SPHERE, VISUAL, with_materials
from ._visuals import Visuals

_LINE = int(mujoco.mjtGeom.mjGEOM_LINE)
#: The outline of each kind of arrow, in units of its radius and its length.
_ARROWS = {
    int(mujoco.mjtGeom.mjGEOM_ARROW): [(0, 0), (1, 0), (1, 1 / 3), (1.75, 1 / 3), (0, 1 / 2)],
    int(mujoco.mjtGeom.mjGEOM_ARROW1): [(0, 0), (1, 0), (1, 1 / 3), (0, 1 / 2)],
    int(mujoco.mjtGeom.mjGEOM_ARROW2): [
        (0, -1 / 2),
        (1.75, -1 / 3),
        (1, -1 / 3),
        (1, 1 / 3),
        (1.75, 1 / 3),
        (0, 1 / 2),
    ],
}
_COPIED = "type", "size", "rgba", "emission", "specular", "shininess", "reflectance"


def placeholder() -> Array:
    """A table of one part that does not show, since a renderer needs one."""
    table = np.zeros((1, 1), VISUAL)
    table["type"], table["size"], table["mesh"], table["texid"] = SPHERE, 1, -1, -1
    table["rgba"], table["castshadow"] = 1, True
    return table


def read_geoms(
    visuals: Visuals,
    scene: mujoco.MjvScene,
    geoms: Sequence[mujoco.MjvGeom],
    eye: mujoco.MjvGLCamera,
    rows: int,
) -> tuple[Array, Array, Array]:
    """Their table, positions and rotations. Lines get their width in an image of so many rows."""
    table = placeholder().repeat(max(len(geoms), 1), axis=1)
    if not geoms:
        return table, np.zeros((1, 1, 3)), np.eye(3)[None, None]
    for name in _COPIED:
        table[name] = [getattr(geom, name) for geom in geoms]
    fields, materials = Fields(visuals.model), np.array([[geom.matid for geom in geoms]])
    table[["texid", "texrepeat", "texuniform"]] = with_materials(fields, materials)[
        ["texid", "texrepeat", "texuniform"]
    ]
    decor = int(mujoco.mjtCatBit.mjCAT_DECOR)
    table["castshadow"] = [getattr(geom, "castshadow", True) and geom.category != decor for geom in geoms]
    table["rgba"] = np.clip(table["rgba"], 0, 1)
    table["is_shown"] = table["rgba"][..., 3] > 0
    positions, rotations = (np.array([getattr(geom, name) for geom in geoms]) for name in ("pos", "mat"))
    for part, (geom, cell) in enumerate(zip(geoms, table[0], strict=True)):
        if geom.label:
            raise UnsupportedError(f"bitray cannot draw text, such as the label {geom.label!r}")
        if geom.type == _LINE:
            positions[part] += geom.mat[:, 2] * geom.size[2] / 2
            depth = (
                1 if eye.orthographic else abs((positions[part] - eye.pos) @ eye.forward) / eye.frustum_near
            )
            pixels = geom.size[0] * visuals.model.vis.global_.linewidth
            radius = pixels / 2 * depth * (eye.frustum_top - eye.frustum_bottom) / rows
            cell["type"], cell["size"] = CYLINDER, (radius, radius, geom.size[2] / 2)
            cell["is_unlit"], cell["castshadow"] = True, False
        elif geom.type > BOX or geom.type == HFIELD:
            cell["mesh"] = _mesh_key(visuals, fields, scene, geom)
        if geom.type in (SKIN, FLEX):
            positions[part], rotations[part] = 0, np.eye(3)
    return table, positions[None], rotations[None]


def pose_of(eye: mujoco.MjvGLCamera) -> Array:
    """A camera's pose, with OpenGL's axes."""
    return poses.from_rotation(
        eye.pos, np.stack([np.cross(eye.forward, eye.up), eye.up, -eye.forward], axis=1)
    )


def read_lights(lights: Sequence[mujoco.MjvLight]) -> Array:
    """A row of a table of lights."""
    table = np.zeros(len(lights), LIGHT)
    for name in LIGHT.names or ():
        for row, light in zip(table, lights, strict=True):
            row[name] = np.maximum(getattr(light, name, 1), 0)
    return switch_off(table)


def _mesh_key(visuals: Visuals, fields: Fields, scene: mujoco.MjvScene, geom: mujoco.MjvGeom) -> int:
    model, meshes = visuals.model, visuals.meshes
    if geom.type == HFIELD:
        return meshes.height_field(fields, 0, geom.dataid)
    # An odd id stands for a mesh's convex hull.
    if geom.type in (MESH, SDF) and geom.dataid % 2 == 0:
        return int(geom.dataid // 2)
    if geom.type == SKIN:
        return meshes.add(_meshes.skin(model, scene, geom.objid))
    if geom.type == FLEX:
        return meshes.add(_flexes.flex(model, scene, geom.objid, _flexes.faces_of(geom)))
    if geom.type in _ARROWS:
        return meshes.add(
            _meshes.lathe(model, np.array(_ARROWS[geom.type]) * np.maximum(geom.size[::2], 1e-6))
        )
    what = "convex hulls" if geom.type in (MESH, SDF) else mujoco.mjtGeom(geom.type).name
    raise UnsupportedError(f"bitray cannot draw {what}; leave that out of the scene's options")
