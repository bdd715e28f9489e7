"""The meshes of a model's assets, height fields and skins."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import mujoco
import numpy as np

from .. import poses
from .._mesh import Mesh
from ._fields import Array, Fields, finite
from ._table import HFIELD

#: Without texture coordinates, a vertex takes its triangle's normal if its own has a lesser cosine to that.
_CREASE = 0.8


class Meshes:
    """Meshes by the keys that tables hold. Those of the model's assets are their ids."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model, self._keys = model, itertools.count(model.nmesh)
        self._meshes: dict[int, Mesh] = {}
        self._known: dict[Hashable, int] = {}

    def __getitem__(self, key: int) -> Mesh:
        if key not in self._meshes:
            self._meshes[key] = _asset(self._model, key)
        return self._meshes[key]

    def add(self, mesh: Mesh) -> int:
        key: int = next(self._keys)
        self._meshes[key] = mesh
        return key

    def height_field(self, fields: Fields, world: int, field: int) -> int:
        model, data, sizes = self._model, fields["hfield_data"], fields["hfield_size"]
        shape = int(model.hfield_nrow[field]), int(model.hfield_ncol[field])
        heights = data[world % len(data), model.hfield_adr[field] :][: math.prod(shape)].reshape(shape)
        size = sizes[world % len(sizes), field]
        content = shape, size.tobytes(), heights.tobytes()
        if content not in self._known:
            self._known[content] = self.add(_height_field(heights, size))
        return self._known[content]

    def add_height_fields(self, fields: Fields, table: Array) -> None:
        """Replaces the ids of a table's height fields by keys."""
        for name in "hfield_data", "hfield_size":
            finite(fields, name)
        for world, part in np.argwhere((table["type"] == HFIELD) & (table["mesh"] >= 0)).tolist():
            table["mesh"][world, part] = self.height_field(fields, world, table["mesh"][world, part])

    def keep(self, keys: set[int]) -> None:
        """Forgets all but these, and the model's assets."""
        self._meshes = {key: it for key, it in self._meshes.items() if key in keys or key < self._model.nmesh}
        self._known = {content: key for content, key in self._known.items() if key in keys}


def soup(positions: Any, normals: Any = (), uvs: Any = None) -> Mesh:
    """A mesh whose triangles each have three vertices of their own."""
    points = np.array(positions).reshape(-1, 3)
    uv_sets = [] if uvs is None else [np.array(uvs).reshape(-1, 2)]
    normals = np.array(normals).reshape(-1, 3)
    return Mesh(points, np.arange(len(points)).reshape(-1, 3), normals, uv_sets=uv_sets)


def unwelded(mesh: Mesh) -> Mesh:
    corners, normals = np.ravel(np.asarray(mesh.triangles)), np.asarray(mesh.normals)
    return soup(np.asarray(mesh.positions)[corners], normals[corners] if len(normals) else ())


def skin(model: mujoco.MjModel, scene: mujoco.MjvScene, index: int) -> Mesh:
    count = model.skin_vertnum[index]
    own = slice(scene.skinvertadr[index], scene.skinvertadr[index] + count)
    positions, normals = (values.reshape(-1, 3)[own].copy() for values in (scene.skinvert, scene.skinnormal))
    triangles = model.skin_face[model.skin_faceadr[index] :][: model.skin_facenum[index]]
    first_uv = model.skin_texcoordadr[index]
    uvs = model.skin_texcoord[first_uv:][:count] if first_uv >= 0 else np.zeros((count, 2))
    return Mesh(positions, triangles, normals, uv_sets=[uvs])


def lathe(model: mujoco.MjModel, outline: Array) -> Mesh:
    """The surface that (radius, height) points, from the bottom up, sweep around the Z axis."""
    rim, steps = circle(model), np.diff(outline, axis=0)[:, None, None]
    ends = np.stack([outline[:-1], outline[1:]], 1)[:, :, None]
    normals = np.repeat(rim * steps[..., 1:] - [0, 0, 1] * steps[..., :1], 2, axis=1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    return soup(band(rim * ends[..., :1] + [0, 0, 1] * ends[..., 1:]), band(normals))


def circle(model: mujoco.MjModel) -> Array:
    """A closed ring of points on the unit circle."""
    slices = model.vis.quality.numslices
    angles = np.arange(slices + 1) % slices * (2 * math.pi / slices)
    return poses.transform(poses.from_axis_angle([0, 0, 0], [0, 0, 1], angles), [1, 0, 0])


def band(rings: Array) -> Array:
    """The corners of the triangles between (n, 2) pairs of closed rings."""
    lower, upper = rings[:, 0], rings[:, 1]
    return np.stack(
        [lower[:, :-1], lower[:, 1:], upper[:, 1:], lower[:, :-1], upper[:, 1:], upper[:, :-1]], 2
    )


def _asset(model: mujoco.MjModel, mesh: int) -> Mesh:
    """MuJoCo indexes each attribute on its own, so corners cannot share vertices."""
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_face[faces]]
    normals = model.mesh_normal[model.mesh_normaladr[mesh] + model.mesh_facenormal[faces]]
    if (first_uv := model.mesh_texcoordadr[mesh]) >= 0:
        return soup(corners, normals, model.mesh_texcoord[first_uv + model.mesh_facetexcoord[faces]])
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None]
    flat /= np.maximum(np.sqrt((flat * flat).sum(axis=-1, keepdims=True)), 1e-30)
    return soup(corners, np.where((normals * flat).sum(axis=-1, keepdims=True) < _CREASE, flat, normals))


def _height_field(heights: Array, size: Array) -> Mesh:
    """The surface, with a skirt and a floor at the depth of its base."""
    (rows, columns), (x, y, top, base) = heights.shape, size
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
