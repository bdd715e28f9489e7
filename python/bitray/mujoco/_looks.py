"""Materials, textures, lights and the sky. MuJoCo's colours are the screen's, so they count as sRGB."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
import numpy.typing as npt

from .. import poses
from .._arrays import Floats
from .._look import Light, Material, Texture
from .._mesh import Mesh
from .._scene import Instance
from .._shape import Shape
from ._shapes import half_size, shape_of, unwelded

Image = npt.NDArray[np.uint8]

#: A geom of any other colour overrides its material's.
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
#: The axes of a direction that run across and down each face of a cube map, and their signs.
_CUBE_AXES = np.array([[2, 1], [2, 1], [0, 2], [0, 2], [0, 1], [0, 1]])
_CUBE_SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [1, -1], [1, -1], [-1, -1]])
_SKY_ROWS = 256


def linear(srgb: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """Decodes sRGB. The fifth root is Newton's, since `pow` differs between platforms."""
    values = np.asarray(srgb, np.float64)
    base = (values + 0.055) / 1.055
    root = np.ones_like(base)
    for _ in range(10):
        root = (4 * root + base / (root * root * root * root)) / 5
    return np.where(values <= 0.04045, values / 12.92, base * base * root * root)


def images(model: mujoco.MjModel) -> list[Image]:
    def image(texture: int) -> Image:
        shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
        texels: Image = model.tex_data[model.tex_adr[texture] :][: math.prod(map(int, shape))].reshape(shape)
        return texels.copy() if shape[2] > 2 else texels[..., [0, 0, 0]]

    return [image(texture) for texture in range(model.ntex)]


def rgba_of(model: mujoco.MjModel, geom: int) -> Floats:
    material, own = model.geom_matid[geom], model.geom_rgba[geom]
    rgba: Floats = model.mat_rgba[material] if material >= 0 and tuple(own) == _DEFAULT_RGBA else own
    return np.clip(rgba, 0, 1)


def visual_of(
    model: mujoco.MjModel, geom: int, textures: list[Image], mesh_of: Callable[[int], Mesh]
) -> Instance:
    """A geom with its material: as an analytic shape, if one of those has its texture's coordinates."""
    material, shape, texture = _material(model, geom), shape_of(model, geom), _texture_of(model, geom)
    if texture < 0:
        return Instance.of_shape(shape, [material]) if shape else Instance(mesh_of(geom), [material])
    if shape and (mapped := _mapped(model, geom, shape, textures[texture])):
        return Instance.of_shape(shape, [replace(material, base_color_texture=mapped)])
    mesh, material.base_color_texture = mesh_of(geom), Texture(textures[texture])
    has_own = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH and mesh.uv_sets
    return Instance(mesh if has_own else _projected(model, geom, mesh, texture), [material])


def _material(model: mujoco.MjModel, geom: int) -> Material:
    rgba, index = rgba_of(model, geom), model.geom_matid[geom]
    material = Material((*linear(rgba[:3]), rgba[3]), alpha_mode="blend" if rgba[3] < 1 else "opaque")
    # MuJoCo culls back faces, so a camera sees out of its own housing.
    material.double_sided = False
    if index < 0:
        return material
    phong_roughness = math.sqrt(math.sqrt(2 / (128 * model.mat_shininess[index] + 2)))
    material.roughness = model.mat_roughness[index] if model.mat_roughness[index] >= 0 else phong_roughness
    material.metallic = max(model.mat_metallic[index], 0)
    material.emissive = linear(rgba[:3] * model.mat_emission[index])
    return material


def _texture_of(model: mujoco.MjModel, geom: int) -> int:
    roles = [int(mujoco.mjtTextureRole.mjTEXROLE_RGB), int(mujoco.mjtTextureRole.mjTEXROLE_RGBA)]
    return -1 if model.geom_matid[geom] < 0 else int(model.mat_texid[model.geom_matid[geom], roles].max())


def _mapped(model: mujoco.MjModel, geom: int, shape: Shape, image: Image) -> Texture | None:
    """`_projected` for a shape. Its own cube map cannot be stretched along one axis."""
    material, half = model.geom_matid[geom], half_size(shape)
    unit = half[[0, 0, 0]] if shape.kind == "capsule" else half
    is_endless = "plane" in shape.kind and not all(model.geom_size[geom, :2])
    scale = unit if model.mat_texuniform[material] or is_endless else unit / half
    if model.tex_type[_texture_of(model, geom)] == mujoco.mjtTexture.mjTEXTURE_2D:
        u, v = scale[:2] * model.mat_texrepeat[material]
        return Texture(image, uv_set=1, transform=[[u, 0, -0.5 - u / 2], [0, v, -0.5 - v / 2]])
    if image.shape[0] == image.shape[1]:
        texture = Texture(image, uv_set=2, wrap=("clamp", "repeat"), transform=[[1, 0, 0], [0, 6, 0]])
    else:
        texture = Texture(image, uv_set=2, wrap=("clamp", "clamp"))
    return None if np.ptp(scale) else texture


def _projected(model: mujoco.MjModel, geom: int, mesh: Mesh, texture: int) -> Mesh:
    """A flat texture falls along the geom's Z axis, and a cube map toward its origin."""
    mesh, material = unwelded(mesh), model.geom_matid[geom]
    points = np.asarray(mesh.positions)
    if not model.mat_texuniform[material]:
        extent = np.abs(points).max(axis=0)
        points = points / np.where(extent > 0, extent, 1)
    if model.tex_type[texture] == mujoco.mjtTexture.mjTEXTURE_2D:
        return replace(mesh, uv_sets=[points[:, :2] * model.mat_texrepeat[material] * [0.5, -0.5] - 0.5])
    faces = _cube_faces(points[0::3] + points[1::3] + points[2::3]).repeat(3)
    return replace(
        mesh, uv_sets=[_cube_uvs(points, faces, model.tex_width[texture], model.tex_height[texture])]
    )


def _cube_faces(directions: npt.NDArray[Any]) -> npt.NDArray[Any]:
    axes = np.abs(directions).argmax(axis=1)
    faces: npt.NDArray[Any] = 2 * axes + (directions[np.arange(len(axes)), axes] < 0)
    return faces


def _cube_uvs(directions: npt.NDArray[Any], faces: npt.NDArray[Any], width: int, height: int) -> Floats:
    """Where directions lie in a column of six faces, or in one square that serves for all."""
    depth = np.abs(np.take_along_axis(directions, faces[:, None] // 2, axis=1))
    within = np.take_along_axis(directions, _CUBE_AXES[faces], axis=1) * _CUBE_SIGNS[faces]
    uvs: Floats = np.clip(0.5 + 0.5 * within / np.maximum(depth, 1e-12), 0.5 / width, 1 - 0.5 / width)
    if height > width:
        uvs[:, 1] = (uvs[:, 1] + faces) / 6
    return uvs


def sky(model: mujoco.MjModel, textures: list[Image]) -> npt.NDArray[np.float64]:
    """The skybox as a panorama, or black."""
    boxes = np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))
    if not len(boxes):
        return np.zeros(3)
    image, steps = textures[boxes[0]], (np.arange(2 * _SKY_ROWS) + 0.5) * math.pi / _SKY_ROWS
    meridian = poses.transform(poses.from_axis_angle([0, 0, 0], [0, 1, 0], steps[:_SKY_ROWS]), [0, 0, 1])
    turns = poses.from_axis_angle([0, 0, 0], [0, 0, 1], math.pi - steps)
    y_up = poses.transform(turns, meridian[:, None]).reshape(-1, 3)[:, [0, 2, 1]] * [1, 1, -1]
    height, width, _ = image.shape
    columns, rows = (_cube_uvs(y_up, _cube_faces(y_up), width, height) * [width, height]).astype(int).T
    return linear(image[rows, columns, :3] / 255).reshape(_SKY_ROWS, -1, 3)


def light_of(model: mujoco.MjModel, data: mujoco.MjData, index: int) -> Light:
    """MuJoCo's lights do not fade with distance, so this one is as bright at the model's centre."""
    kind, position = model.light_type[index], data.light_xpos[index].copy()
    lux, direction = math.pi * model.light_diffuse[index].astype(float), data.light_xdir[index].copy()
    shadows = bool(model.light_castshadow[index])
    if kind == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL:
        return Light("directional", lux, direction=direction, casts_shadows=shadows)
    x, y, z = position - model.stat.center
    candela = lux * max(x * x + y * y + z * z, 0.01 * model.stat.extent * model.stat.extent)
    if kind == mujoco.mjtLightType.mjLIGHT_POINT:
        return Light("point", candela, position=position, casts_shadows=shadows)
    cutoff = min(float(model.light_cutoff[index]), 90) * math.pi / 180
    return Light(
        "spot", candela, position=position, direction=direction, outer_angle=cutoff, casts_shadows=shadows
    )


def ambient(model: mujoco.MjModel, lights: list[int]) -> npt.NDArray[np.float64]:
    """Only a scene with no lights has a headlight, so otherwise that adds to the ambient light."""
    headlight = model.vis.headlight
    own = bool(headlight.active) * (headlight.ambient + (headlight.diffuse / 2 if lights else 0))
    return linear(sum(model.light_ambient[lights], own))
