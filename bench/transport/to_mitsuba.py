"""States a scene in Mitsuba's terms. A variant must have been set."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import mitsuba as mi
import numpy as np
import numpy.typing as npt

from . import multiple_scattering
from .meshes import Floats, Mesh, basis, unit
from .scene import (
    BLACK,
    WHITE,
    Camera,
    Glass,
    Lamp,
    Light,
    Material,
    Matte,
    Metal,
    Point,
    Rgb,
    Scene,
    Spot,
    Sun,
    Surface,
)

Plugin = dict[str, Any]

# The gap between a lamp's two sides, in metres. It shows as a dark rim, so it is small.
HAIR = 1e-5
SPOT_TEXELS = 512


def load_scene(scene: Scene, is_compensated: bool) -> "mi.Scene":
    """Mitsuba's rough surfaces scatter once, unless they are compensated."""
    bsdfs = {material: mi.load_dict(bsdf(material, is_compensated)) for _, material in scene.surfaces}
    surfaces = [side for surface in scene.surfaces for side in sides(surface)]
    parts = [shape(mesh, material, bsdfs[material]) for mesh, material in surfaces]
    parts += [emitter(light) for light in scene.lights]
    parts += [] if scene.sky is None else [envmap(scene.sky)]
    return mi.load_dict({"type": "scene"} | {f"part{index}": part for index, part in enumerate(parts)})


def load_sensor(camera: Camera, side: int, sampler: Plugin) -> "mi.Sensor":
    film = {"type": "hdrfilm", "width": side, "height": side, "rfilter": {"type": "box"}}
    lens = {"fov": camera.degrees, "near_clip": 1e-4, "to_world": pose(camera.eye, camera.forward)}
    return mi.load_dict({"type": "perspective", "film": film, "sampler": sampler, **lens})


def load_integrator(scene: Scene, rr_depth: int) -> "mi.Integrator":
    """Only `volpath` knows absorption, and lets shadow rays through a blended surface."""
    volumetric = any(
        interior(material) or (isinstance(material, Matte) and material.opacity < 1)
        for _, material in scene.surfaces
    )
    depths = {"max_depth": scene.bounces + 1, "rr_depth": rr_depth}
    return mi.load_dict({"type": "volpath" if volumetric else "path", **depths})


def transform(axes: npt.ArrayLike, origin: npt.ArrayLike = (0, 0, 0)) -> "mi.ScalarTransform4f":
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.transpose(axes), origin
    return mi.ScalarTransform4f(matrix.tolist())


def pose(position: npt.ArrayLike, forward: npt.ArrayLike) -> "mi.ScalarTransform4f":
    """Mitsuba's cameras and lights look along +Z, with +X on their left."""
    right, up, back = basis(forward)
    return transform([-right, up, -back], position)


def rgb(color: npt.ArrayLike) -> Plugin:
    return {"type": "rgb", "value": np.asarray(color, float).tolist()}


def linear_bitmap(texels: Floats) -> "mi.Bitmap":
    return mi.Bitmap(np.ascontiguousarray(texels, np.float32))


@cache
def texture(color: Rgb, image: bytes | None) -> "Plugin | mi.Texture":
    if image is None:
        return rgb(color)
    stream = mi.MemoryStream()
    stream.write(image)
    stream.seek(0)
    bitmap = mi.Bitmap(stream)
    if color != WHITE:
        linear = bitmap.convert(mi.Bitmap.PixelFormat.RGB, mi.Struct.Type.Float32, srgb_gamma=False)
        bitmap = linear_bitmap(np.array(linear) * color)
    return mi.load_dict({"type": "bitmap", "bitmap": bitmap})


def two_sided(inner: Plugin) -> Plugin:
    return {"type": "twosided", "bsdf": inner}


def bsdf(material: Material, is_compensated: bool) -> Plugin:
    def rough(single: Plugin, alphas: tuple[float, float], color: Rgb, eta: float = 0.0) -> Plugin:
        if not is_compensated:
            return single
        multiple_scattering.register()
        lobe = {"alpha_u": alphas[0], "alpha_v": alphas[1], "color": mi.ScalarColor3f(color), "eta": eta}
        return {"type": multiple_scattering.NAME, "single": single, **lobe}

    match material:
        case Matte(color, image, opacity):
            solid = two_sided({"type": "diffuse", "reflectance": texture(color, image)})
            return solid if opacity == 1 else {"type": "mask", "opacity": opacity, "bsdf": solid}
        case Metal(roughness, color) if color != WHITE:
            metal = {"base_color": rgb(color), "metallic": 1.0, "roughness": roughness}
            return two_sided(rough({"type": "principled", **metal}, (roughness**2,) * 2, color))
        case Metal(0):
            return two_sided({"type": "conductor", "material": "none"})
        case Metal(roughness, _, anisotropy):
            alphas = roughness**2 + (1 - roughness**2) * anisotropy**2, roughness**2
            lobe = {"distribution": "ggx", "alpha_u": alphas[0], "alpha_v": alphas[1]}
            return two_sided(rough({"type": "roughconductor", "material": "none", **lobe}, alphas, WHITE))
        case Glass(roughness, ior, color):
            glass = {"type": "dielectric", "int_ior": ior, "ext_ior": 1.0}
            glass |= {} if color == WHITE else {"specular_transmittance": rgb(color)}
            lobe = {"type": "roughdielectric", "distribution": "ggx", "alpha": roughness**2}
            return rough(glass | lobe, (roughness**2,) * 2, color, ior) if roughness else glass
        case Lamp():
            return bsdf(Matte(BLACK), is_compensated)


def interior(material: Material) -> Plugin | None:
    if isinstance(material, Glass) and material.transmittance != WHITE:
        sigma = -np.log(material.transmittance)
        return {"type": "homogeneous", "albedo": 0.0, "sigma_t": rgb(sigma / max(sigma)), "scale": max(sigma)}
    return None


def sides(surface: Surface) -> list[Surface]:
    """Mitsuba's emitters have one side, so a lamp's back is a second shape."""
    mesh, material = surface
    if not isinstance(material, Lamp) or material.back_hidden:
        return [surface]
    behind = mesh.positions.copy()
    behind[mesh.triangles] -= HAIR * mesh.face_normals()[:, None]
    return [surface, (replace(mesh.flipped(), positions=behind), material)]


def shape(mesh: Mesh, material: Material, loaded_bsdf: "mi.BSDF") -> "mi.Mesh":
    properties = mi.Properties()
    properties["bsdf"] = loaded_bsdf
    properties["face_normals"] = mesh.normals is None
    if medium := interior(material):
        properties["interior"] = mi.load_dict(medium)
    if isinstance(material, Lamp):
        area = {"type": "area", "radiance": texture(material.radiance, material.texture)}
        properties["emitter"] = mi.load_dict(area)
    uvs = mesh.uvs
    if isinstance(material, Metal) and uvs is not None:
        # Mitsuba's tangent is the direction in which u grows.
        cos, sin = math.cos(material.rotation), math.sin(material.rotation)
        uvs = uvs @ np.array([(cos, -sin), (sin, cos)])

    sizes = len(mesh.positions), len(mesh.triangles)
    result = mi.Mesh("mesh", *sizes, properties, mesh.normals is not None, uvs is not None)
    parameters = mi.traverse(result)
    parameters["faces"] = mesh.triangles.astype(np.uint32).ravel()
    # New positions make Mitsuba compute normals of its own, so ours go in afterwards.
    for name, values in {"positions": mesh.positions, "texcoords": uvs, "normals": mesh.normals}.items():
        if values is not None:
            parameters[f"vertex_{name}"] = values.astype(np.float32).ravel()
            parameters.update()
    return result


def emitter(light: Light) -> Plugin:
    match light:
        case Point(position, candela):
            return {"type": "point", "position": list(position), "intensity": rgb(candela)}
        case Sun(direction, lux):
            return {"type": "directional", "direction": unit(direction).tolist(), "irradiance": rgb(lux)}
        case Spot():
            return spot(light)


def spot(light: Spot) -> Plugin:
    """Mitsuba's falloff is not glTF's. So its cone is wider and even, and projects glTF's as a texture."""
    cutoff = 1.1 * light.outer
    x, y = math.tan(cutoff) * ((np.mgrid[:SPOT_TEXELS, :SPOT_TEXELS] + 0.5) * 2 / SPOT_TEXELS - 1)
    inner, outer = math.cos(light.inner), math.cos(light.outer)
    falloff = np.clip(((1 + x * x + y * y) ** -0.5 - outer) / (inner - outer), 0, 1) ** 2
    return {
        "type": "spot",
        "to_world": pose(light.position, light.direction),
        "intensity": rgb(light.candela),
        "beam_width": math.degrees(light.outer),
        "cutoff_angle": math.degrees(cutoff),
        "texture": {"type": "bitmap", "bitmap": linear_bitmap(np.dstack([falloff] * 3))},
    }


def envmap(sky: Floats) -> Plugin:
    """Mitsuba's first and last rows lie on the poles, and bitray's half a texel from them.

    With a row added at each pole and between each two, both interpolate the same function.
    """
    padded = np.concatenate([sky[:1], sky.repeat(2, axis=0), sky[-1:]])
    rows = (padded[:-1] + padded[1:]) / 2
    to_world = transform([(0, 1, 0), (0, 0, 1), (1, 0, 0)])
    return {"type": "envmap", "bitmap": linear_bitmap(rows), "to_world": to_world}
