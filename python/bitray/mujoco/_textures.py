"""A model's textures, and how MuJoCo lays them on geoms. Its colours are the screen's, so they are sRGB."""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import mujoco
import numpy as np
import numpy.typing as npt

from .._arrays import linear
from .._look import Texture
from .._mesh import Mesh
from ._fields import RELEASE, Array
from ._meshes import unwelded
from ._table import FLEX, PLANE, SKIN

Image: TypeAlias = npt.NDArray[np.uint8]

#: A shape's sets of texture coordinates.
_PLANAR, _CUBE, _PROPORTIONAL_CUBE, _PIECEWISE = 1, 2, 3, 4
#: The axes of a direction that run across and down each face of a cube map, and their signs.
_CUBE_AXES = np.array([[2, 1], [2, 1], [0, 2], [0, 2], [0, 1], [0, 1]])
_CUBE_SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [1, -1], [1, -1], [-1, -1]])
#: Before 3.12, MuJoCo projected a flat texture onto primitives too, and repeated none on a mesh.
_HAS_PRIMITIVE_UVS = RELEASE >= (3, 12)


class Textures:
    """Each of a model's images is read once, so that all its users share it."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self._images: dict[int, tuple[Image, Image]] = {}

    def images(self, texture: int) -> tuple[Image, Image]:
        """It as sRGB, and as MuJoCo shows it: one that is marked as sRGB is decoded and left so."""
        if texture not in self._images:
            stored, space = self._read(texture)
            shown = stored = stored.copy() if stored.shape[2] > 2 else stored[..., [0, 0, 0]]
            if space == int(mujoco.mjtColorSpace.mjCOLORSPACE_SRGB):
                shown = np.round(linear(np.arange(256) / 255) * 255).astype(np.uint8)[stored]
            self._images[texture] = stored, shown
        return self._images[texture]

    def on_shape(self, visual: Any, half: Array) -> Texture:
        """A primitive's texture, given half of its shape's size."""
        image, is_endless = self.images(visual["texid"])[0], visual["size"][:2] <= 0
        if not self._is_flat(visual):
            uv_set = _PROPORTIONAL_CUBE if visual["texuniform"] else _CUBE
            if image.shape[0] == image.shape[1]:
                return Texture(image, uv_set=uv_set, wrap=("clamp", "repeat"), transform=_uv((1, 6), (0, 0)))
            return Texture(image, uv_set=uv_set, wrap=("clamp", "clamp"))
        scale = _repeats(visual) * np.where(is_endless, half[:2], 1)
        if not _HAS_PRIMITIVE_UVS:
            return Texture(image, uv_set=_PLANAR, transform=_uv(scale, -0.5 - scale / 2))
        if visual["type"] != PLANE:
            return Texture(image, uv_set=_PIECEWISE, transform=_uv(scale, (0, 0)))
        shift = np.where(is_endless, -scale / 2, 0) - 0.5 * is_endless.any()
        return Texture(image, uv_set=_PLANAR, transform=_uv(scale, shift))

    def on_mesh(self, visual: Any, mesh: Mesh) -> tuple[Texture, Mesh]:
        """A mesh's texture. With no coordinates, a flat one falls along Z, and a cube toward the origin."""
        image = self.images(visual["texid"])[0]
        if len(mesh.uv_sets):
            scale = _repeats(visual) if _HAS_PRIMITIVE_UVS else (1, 1)
            return Texture(image, transform=_uv(scale, (0, 0))), mesh
        mesh, size = unwelded(mesh), np.where(visual["size"] > 0, visual["size"], 1)
        points = np.asarray(mesh.positions)
        if self._is_flat(visual):
            uvs = points[:, :2] * (_repeats(visual) / size[:2] * [0.5, -0.5]) - 0.5
            return Texture(image), replace(mesh, uv_sets=[uvs])
        points = points * (size if visual["texuniform"] else 1)
        faces = cube_faces(points[0::3] + points[1::3] + points[2::3]).repeat(3)
        uvs = np.clip(cube_places(points, faces), 0.5 / image.shape[1], 1 - 0.5 / image.shape[1])
        if image.shape[0] > image.shape[1]:
            uvs[:, 1] = (uvs[:, 1] + faces) / 6
        return Texture(image), replace(mesh, uv_sets=[uvs])

    def _is_flat(self, visual: Any) -> bool:
        return bool(self.model.tex_type[visual["texid"]] == int(mujoco.mjtTexture.mjTEXTURE_2D))

    def _read(self, texture: int) -> tuple[Image, int]:
        """Its texels and its colour space. A model may hold only the path of its file."""
        model, start = self.model, self.model.tex_adr[texture]
        if start < 0:
            texels, space = mujoco.mj_loadTexture(model, texture)
            return texels, space
        shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
        return model.tex_data[start:][: math.prod(map(int, shape))].reshape(shape), model.tex_colorspace[
            texture
        ]


def cube_faces(directions: Array) -> Array:
    """The face of a cube map that each direction meets."""
    axes = np.abs(directions).argmax(axis=1)
    faces: Array = 2 * axes + (directions[np.arange(len(axes)), axes] < 0)
    return faces


def cube_places(directions: Array, faces: Array) -> Array:
    """Where directions meet the planes of those faces, which each reach from 0 to 1."""
    depth = np.abs(np.take_along_axis(directions, faces[:, None] // 2, axis=1))
    within = np.take_along_axis(directions, _CUBE_AXES[faces], axis=1) * _CUBE_SIGNS[faces]
    places: Array = 0.5 + 0.5 * within / np.maximum(depth, 1e-12)
    return places


def box_uvs(box: Mesh, half: Array, uv_set: int) -> Array:
    """A box shape's texture coordinates, at the vertices of its mesh."""
    points, normals = np.asarray(box.positions) / half, np.asarray(box.normals)
    if uv_set in (_CUBE, _PROPORTIONAL_CUBE):
        faces = cube_faces(normals)
        u, v = np.clip(cube_places(points * (half if uv_set == _PROPORTIONAL_CUBE else 1), faces), 0, 1).T
        return np.stack([u, (v + faces) / 6], axis=-1)
    (x, y, z), is_planar = points.T, uv_set == _PLANAR
    across, up = (
        np.where(is_planar | (normals[:, 0] == 0), x, y),
        np.where(is_planar | (normals[:, 2] != 0), y, z),
    )
    return np.stack([0.5 + across / 2, 0.5 - up / 2], axis=-1)


def _repeats(visual: Any) -> Array:
    repeats, size = np.where(visual["texrepeat"] > 0, visual["texrepeat"], 1), visual["size"][:2]
    is_uniform = visual["texuniform"] and visual["type"] not in (SKIN, FLEX)
    return np.asarray(repeats * np.where(is_uniform & (size > 0), size, 1))


def _uv(scale: Any, shift: Any) -> list[list[float]]:
    return [[scale[0], 0, shift[0]], [0, scale[1], shift[1]]]
