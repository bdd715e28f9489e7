"""Geoms as analytic shapes or as meshes, in their own frames."""

from dataclasses import replace

import mujoco
import numpy as np
import numpy.typing as npt

from .._mesh import Mesh
from .._shape import Shape

_SEGMENTS = 48


def shape_of(model: mujoco.MjModel, geom: int) -> Shape | None:
    x, y, z = model.geom_size[geom].tolist()
    match mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_"):
        case "PLANE":
            # A size of 0 is endless. Along one axis alone, it reaches as far as MuJoCo's own renderer sees.
            reach = model.stat.extent * model.vis.map.zfar
            return Shape.plane([2 * (x or reach), 2 * (y or reach)]) if x or y else Shape.endless_plane()
        case "BOX":
            return Shape.cuboid([2 * x, 2 * y, 2 * z])
        case "SPHERE":
            return Shape.sphere(x)
        case "CAPSULE":
            return Shape.capsule(x, 2 * y)
        case "CYLINDER":
            return Shape.cylinder(x, 2 * y)
        case "ELLIPSOID":
            return Shape.ellipsoid([x, y, z])
        case _:
            return None


def half_size(shape: Shape) -> npt.NDArray[np.float64]:
    """Half of a shape's size along each axis, or 1 where it has none."""
    if shape.radius is None:
        sides = np.multiply(2, shape.radii) if shape.radii else shape.size or ()
        return np.array([side / 2 for side in [*sides, 2, 2, 2][:3]])
    ends = 0 if shape.kind == "cylinder" else shape.radius
    return np.array([shape.radius, shape.radius, (shape.height or 0) / 2 + ends])


def mesh_of(model: mujoco.MjModel, geom: int) -> Mesh:
    if shape := shape_of(model, geom):
        return Mesh.of_shape(shape, _SEGMENTS)
    is_terrain = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_HFIELD
    return (_height_field if is_terrain else _asset)(model, model.geom_dataid[geom])


def unwelded(mesh: Mesh) -> Mesh:
    """The mesh with three vertices of its own for each triangle, and no texture coordinates."""
    corners, normals = np.ravel(np.asarray(mesh.triangles)), np.asarray(mesh.normals)
    plain = Mesh(np.asarray(mesh.positions)[corners], np.arange(len(corners)).reshape(-1, 3))
    return replace(plain, normals=normals[corners]) if len(normals) else plain


def _asset(model: mujoco.MjModel, mesh: int) -> Mesh:
    """MuJoCo indexes each attribute on its own, so corners cannot share vertices."""
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    positions = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_face[faces].ravel()]
    normals = model.mesh_normal[model.mesh_normaladr[mesh] + model.mesh_facenormal[faces].ravel()]
    first_uv = model.mesh_texcoordadr[mesh]
    uv_sets = (
        [model.mesh_texcoord[first_uv + model.mesh_facetexcoord[faces].ravel()]] if first_uv >= 0 else []
    )
    return Mesh(positions, np.arange(len(positions)).reshape(-1, 3), normals, uv_sets=uv_sets)


def _height_field(model: mujoco.MjModel, field: int) -> Mesh:
    """The surface, with a skirt and a floor at the depth of its base."""
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    x, y, top, base = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)
    across, along = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
    rimmed = (
        np.pad(across, 1, "edge"),
        np.pad(along, 1, "edge"),
        np.pad(heights * top, 1, constant_values=-base),
    )
    grid = np.arange((rows + 2) * (columns + 2)).reshape(rows + 2, columns + 2)
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
    quads = np.vstack([cells, grid[[0, -1, -1, 0], [0, 0, -1, -1]]])
    return Mesh(np.stack(rimmed, axis=-1).reshape(-1, 3), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
