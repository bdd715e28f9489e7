"""The meshes of flexes: ropes, cloth and soft bodies."""

import mujoco
import numpy as np

from .. import poses
from .._deformation import Shell
from .._mesh import Mesh
from ._fields import RELEASE, Array
from ._meshes import band, circle, soup, unwelded

#: The corners of a unit sphere. Each point of a rope has one in each world, so it is coarse.
_BALL = np.asarray(unwelded(Mesh.sphere(1, 12)).positions) if RELEASE >= (4, 2) else np.empty((0, 3))


def leading_rows(model: mujoco.MjModel, index: int) -> tuple[Array, Array]:
    """A flex's rows of `flex_matid`, and for each the first of them with the same material.

    Older releases have a row for each flex. Newer ones have one for each element, and draw a flex as a slice
    for each material.
    """
    if len(model.flex_matid) == model.nflex:
        return np.array([index]), np.array([index])
    rows = model.flex_elemadr[index] + np.arange(model.flex_elemnum[index])
    _, firsts, groups = np.unique(model.flex_matid[rows], return_index=True, return_inverse=True)
    return rows, rows[firsts[groups]]


def faces_of(geom: mujoco.MjvGeom) -> range | None:
    """Those that a slice draws, or `None` for a whole flex."""
    return range(int(geom.size[1]), int(geom.size[1] + geom.size[2])) if geom.dataid >= 0 else None


def flex(model: mujoco.MjModel, scene: mujoco.MjvScene, index: int, faces: range | None = None) -> Mesh:
    """Its faces or some of them, or if it has none a rope."""
    if count := scene.flexfaceused[index]:
        faces, first = range(count) if faces is None else faces, scene.flexfaceadr[index]
        own, count = slice(3 * (first + faces.start), 3 * (first + faces.stop)), len(faces)
        has_uvs = model.flex_texcoordadr[index] >= 0
        uvs = scene.flextexcoord.reshape(-1, 2)[own] if has_uvs else np.zeros((3 * count, 2))
        return soup(scene.flexface.reshape(-1, 3)[own], scene.flexnormal.reshape(-1, 3)[own], uvs)
    return _rope(model, scene, index)


def _rope(model: mujoco.MjModel, scene: mujoco.MjvScene, index: int) -> Mesh:
    """A tube for each edge, and since MuJoCo 4.2 a ball at each point."""
    edges = scene.flexedge.reshape(-1, 2)[scene.flexedgeadr[index] :][: scene.flexedgenum[index]]
    points = scene.flexvert.reshape(-1, 3)[scene.flexvertadr[index] :][: scene.flexvertnum[index]]
    starts, ends = points[edges.T]
    along = np.where((ends != starts).any(axis=-1, keepdims=True), ends - starts, [1, 0, 0])
    # These poses look along +X.
    rims = poses.transform(poses.looking_at([0, 0, 0], along)[:, None], circle(model)[:, [2, 0, 1]])
    centers, rings = np.broadcast_arrays(np.stack([starts, ends], 1)[:, :, None], rims[:, None])
    ball_centers, balls = np.broadcast_arrays(points[:, None], _BALL)
    centers, normals = (
        np.vstack([band(of_tubes).reshape(-1, 3), of_balls.reshape(-1, 3)])
        for of_tubes, of_balls in ((centers, ball_centers), (rings, balls))
    )
    return soup(centers + normals * model.flex_radius[index], normals, np.zeros((len(normals), 2)))


def shell(model: mujoco.MjModel, scene: mujoco.MjvScene, index: int) -> tuple[Mesh, Shell]:
    """A smooth cloth or soft body, as a surface around `flexvert_xpos`.

    MuJoCo draws a soft body's boundary. For a cloth it draws the front and the back of each element in turn,
    and then two triangles along each edge of the boundary.
    """
    drawn, dimensions = flex(model, scene, index), model.flex_dim[index]
    boundary = model.flex_shell[model.flex_shelldataadr[index] :][: model.flex_shellnum[index] * dimensions]
    points, is_back, on_faces = boundary, np.zeros_like(boundary), len(boundary)
    if dimensions == 2:
        elements = model.flex_elem[model.flex_elemdataadr[index] :][: model.flex_elemnum[index] * 3]
        faces = elements.reshape(-1, 3)[:, [0, 1, 2, 0, 2, 1]]
        rim = boundary.reshape(-1, 2)[:, [0, 1, 1, 1, 0, 0]]
        points, on_faces = np.append(faces, rim), faces.size
        is_back = np.append(np.tile([0, 0, 0, 1, 1, 1], len(faces)), np.tile([0, 1, 0, 1, 0, 1], len(rim)))
    # The rim takes the normals of the faces that it joins, so that it stays joined to them.
    normals = np.zeros((model.flex_vertnum[index], 2, 3))
    normals[points[:on_faces], is_back[:on_faces]] = np.asarray(drawn.normals)[:on_faces]
    uvs = np.asarray(drawn.uv_sets[0])
    corners = np.column_stack([points, is_back, uvs])
    _, kept, triangles = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    positions = np.asarray(drawn.positions)[kept]
    mesh = Mesh(positions, triangles.reshape(-1, 3), normals[points, is_back][kept], uv_sets=[uvs[kept]])
    return mesh, Shell(model.nflexvert, model.flex_vertadr[index] + points[kept], model.flex_radius[index])
