"""Polygon meshes and their primvars."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pxr import UsdGeom

from .. import _native
from .._errors import SceneError
from .._mesh import Mesh
from ._stage import Array, Prim, Stage


class Polygons:
    """A mesh prim's faces. A subdivision surface is its control mesh, with smooth normals."""

    def __init__(self, stage: Stage, prim: Prim) -> None:
        self._stage, self._prim = stage, prim
        self._points = np.array(stage.get(prim, "points", ()), np.float32).reshape(-1, 3)
        counts, corners = (
            np.array(stage.get(prim, name, ()), np.int64)
            for name in ("faceVertexCounts", "faceVertexIndices")
        )
        if counts.sum() != len(corners) or (counts < 0).any():
            raise stage.error(prim, f"its faces count {counts.sum()} corners, but list {len(corners)}")
        self._faces = len(counts)
        self._point_of_corner = self._indices("faceVertexIndices", corners, len(self._points))
        self._face_of_corner = np.arange(len(counts)).repeat(counts)
        unwelded = Mesh(self._points[corners], ())
        try:
            triangles = _native.add_polygons(unwelded, range(len(corners)), counts.tolist()).triangles
        except SceneError as error:
            raise stage.error(prim, error) from error
        #: Each triangle's corners.
        self._triangles = np.asarray(triangles).reshape(-1, 3)
        holes = np.array(stage.get(prim, "holeIndices", ()))
        self._triangles = self._triangles[~np.isin(self._face_of_corner[self._triangles[:, 0]], holes)]
        if stage.get(prim, "orientation") == "leftHanded":
            self._triangles = self._triangles[:, ::-1]

    def mesh(self, subsets: Sequence[Prim], uv_names: Sequence[str], has_colors: bool) -> Mesh:
        """The faces of subset i have the material slot i + 1."""
        normals = self._normals()
        uv_sets = [self._primvar(name, 2, [0, 0]) * [1, -1] + [0, 1] for name in uv_names]
        colors = np.empty((len(normals), 0))
        if has_colors:
            colors = np.hstack(
                [self._primvar("displayColor", 3, [1, 1, 1]), self._primvar("displayOpacity", 1, [1])]
            )
        kept, vertices = self._weld(np.hstack([normals, colors, *uv_sets]).astype(np.float32))
        mesh = Mesh(
            self._points[self._point_of_corner[kept]],
            vertices[self._triangles],
            normals[kept] if normals.size else (),
            uv_sets=[uvs[kept] for uvs in uv_sets],
            colors=colors[kept].clip(0, 1) if has_colors else (),
        )
        if not subsets:
            return mesh
        slots = np.zeros(self._faces, np.uint32)
        for slot, subset in enumerate(subsets, 1):
            faces = np.array(self._stage.get(subset, "indices", ()), np.int64)
            slots[self._indices(subset.GetName(), faces, self._faces)] = slot
        return replace(mesh, material_slots=slots[self._face_of_corner[self._triangles[:, 0]]])

    def _weld(self, attributes: Array) -> tuple[Array, Array]:
        """A corner for each vertex, and each corner's vertex. Corners share one if they agree in all."""
        points, corners = self._point_of_corner, np.arange(len(attributes))
        firsts = np.zeros(len(self._points), np.int64)
        firsts[points[::-1]] = corners[::-1]
        is_like_first = (attributes == attributes[firsts[points]]).all(axis=1)
        kept, vertices = np.unique(np.where(is_like_first, firsts[points], corners), return_inverse=True)
        return kept, vertices

    def _normals(self) -> Array:
        """Each corner's, or no columns if the faces are flat."""
        stage, prim = self._stage, self._prim
        if UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance("normals").HasAuthoredValue():
            return self._primvar("normals", 3, [0, 0, 0])
        if normals := stage.get(prim, "normals"):
            interpolation = UsdGeom.Mesh(prim).GetNormalsInterpolation()
            return self._at_corners("normals", np.array(normals), interpolation, [0, 0, 0])
        if stage.get(prim, "subdivisionScheme") in ("none", "bilinear"):
            return np.empty((len(self._point_of_corner), 0))
        triangles, sums = self._point_of_corner[self._triangles], np.zeros(self._points.shape)
        a, b, c = self._points[triangles.T].astype(np.float64)
        np.add.at(sums, triangles, np.cross(b - a, c - a)[:, None])
        lengths = np.sqrt((sums * sums).sum(axis=1, keepdims=True))
        smooth: Array = (sums / np.maximum(lengths, np.finfo(float).tiny))[self._point_of_corner]
        return smooth

    def _primvar(self, name: str, width: int, default: list[float]) -> Array:
        primvar = UsdGeom.PrimvarsAPI(self._prim).FindPrimvarWithInheritance(name)
        values = primvar.ComputeFlattened(self._stage.time) if primvar else None
        if values is None or not np.size(values):
            return self._at_corners(name, np.array([default]), "constant", default)
        rows = np.array(values).reshape(len(values), -1)[:, :width]
        return self._at_corners(name, rows, primvar.GetInterpolation(), default)

    def _at_corners(self, name: str, rows: Array, interpolation: str, default: list[float]) -> Array:
        corners = len(self._point_of_corner)
        count, indices = {
            "constant": (1, np.zeros(corners, np.int64)),
            "uniform": (self._faces, self._face_of_corner),
            "faceVarying": (corners, np.arange(corners)),
        }.get(interpolation, (len(self._points), self._point_of_corner))
        if len(rows) >= count and rows.shape[1] == len(default):
            return rows[indices]
        self._stage.warn(self._prim, f"{name} is left out: its {len(rows)} {interpolation} values do not fit")
        return np.tile(default, (corners, 1))

    def _indices(self, name: str, indices: Array, count: int) -> Array:
        if len(strays := indices[(indices < 0) | (indices >= count)]):
            raise self._stage.error(self._prim, f"{name} has the index {strays[0]}, of {count}")
        return indices
