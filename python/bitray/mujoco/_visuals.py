"""From one cell of a table to an instance, with a material for each way of shading."""

import math
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from .._arrays import linear
from .._look import Material, Texture
from .._mesh import Mesh
from .._phong import PhongMaterial
from .._scene import Instance
from .._shape import Shape
from ._fields import Array
from ._meshes import Meshes
from ._table import BOX, CAPSULE, CYLINDER, ELLIPSOID, OPAQUE, PLANE, SPHERE
from ._textures import Textures, box_uvs

#: MuJoCo's factor on a plane's alpha when it is seen from behind.
_PLANE_BACK_ALPHA = 0.3
#: OpenGL's exponent at a shininess of 1.
_MAX_EXPONENT = 128
#: A flat primitive is given this thickness, in metres.
THINNEST = 1e-6


class Visuals:
    """Makes instances that share a model's meshes and textures."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model, self.meshes, self.textures = model, Meshes(model), Textures(model)

    def instance(self, visual: Any) -> Instance:
        label, is_textured = int(visual["label"]), visual["texid"] >= 0
        if visual["mesh"] >= 0:
            mesh = self.meshes[int(visual["mesh"])]
            texture, mesh = self.textures.on_mesh(visual, mesh) if is_textured else (None, mesh)
            return Instance(mesh, [self._material(visual, texture)], semantic=label)
        shape, half = self._shape(visual)
        material = self._material(visual, self.textures.on_shape(visual, half) if is_textured else None)
        if visual["type"] == BOX and visual["reflectance"] > 0:
            return replace(self._mirrored_box(visual, shape, half), semantic=label)
        return Instance.of_shape(shape, [material], semantic=label)

    def _shape(self, visual: Any) -> tuple[Shape, Array]:
        """A primitive, and half of its size along each axis."""
        size, kind = visual["size"], visual["type"]
        if kind == PLANE and not size[:2].any():
            return Shape.endless_plane(), np.ones(3)
        # A plane that is endless along one axis alone reaches as far as MuJoCo's own renderer sees.
        reach = self.model.stat.extent * self.model.vis.map.zfar
        half = np.where(size > 0, size, reach) if kind == PLANE else np.maximum(size, THINNEST)
        x, y, z = half.tolist()
        shapes = {
            PLANE: Shape.plane([2 * x, 2 * y]),
            BOX: Shape.cuboid([2 * x, 2 * y, 2 * z]),
            SPHERE: Shape.sphere(x),
            CAPSULE: Shape.capsule(x, 2 * z),
            CYLINDER: Shape.cylinder(x, 2 * z),
            ELLIPSOID: Shape.ellipsoid([x, y, z]),
        }
        return shapes[int(kind)], half

    def _material(self, visual: Any, texture: Texture | None) -> Material:
        rgba, is_plane = visual["rgba"], visual["type"] == PLANE
        exponent = _MAX_EXPONENT * min(max(float(visual["shininess"]), 0), 1)
        phong = PhongMaterial(
            specular=max(visual["specular"], 0),
            shininess=exponent,
            reflectance=min(max(visual["reflectance"], 0), 1),
            back_alpha=_PLANE_BACK_ALPHA if is_plane else 1,
            casts_shadows=bool(visual["castshadow"]),
            texture=texture and replace(texture, image=self.textures.images(visual["texid"])[1]),
        )
        roughness = visual["roughness"]
        return Material(
            (*linear(rgba[:3]), rgba[3]),
            base_color_texture=texture,
            metallic=min(max(visual["metallic"], 0), 1),
            roughness=min(roughness, 1) if roughness >= 0 else math.sqrt(math.sqrt(2 / (exponent + 2))),
            emissive=linear(rgba[:3] * max(visual["emission"], 0)),
            alpha_mode="blend" if rgba[3] < OPAQUE else "opaque",
            unlit=bool(visual["is_unlit"]),
            # MuJoCo culls the backs of all but planes, so a camera sees out of its own housing.
            double_sided=bool(is_plane),
            phong=phong,
        )

    def _mirrored_box(self, visual: Any, shape: Shape, half: Array) -> Instance:
        """Only a box's top is a mirror, and that takes a mesh with two materials."""
        mesh, texture = Mesh.of_shape(shape), None
        if visual["texid"] >= 0:
            texture = self.textures.on_shape(visual, half)
            mesh = replace(mesh, uv_sets=[box_uvs(mesh, half, texture.uv_set)])
            texture = replace(texture, uv_set=0)
        dull = visual.copy()
        dull["reflectance"] = 0
        is_top = np.asarray(mesh.normals)[np.asarray(mesh.triangles)[:, 0], 2] > 0.5
        materials = [self._material(each, texture) for each in (dull, visual)]
        return Instance(replace(mesh, material_slots=is_top.astype(np.uint32)), materials)
