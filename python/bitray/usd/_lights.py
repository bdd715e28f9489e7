"""UsdLux's lights, in its photometric units. An area light becomes a punctual one of the same power."""

import math
from dataclasses import replace

import numpy as np
from pxr import UsdLux

from .._load import load_panorama
from .._look import Light
from .._scene import Scene
from ._stage import FROM_Z, Array, Prim, Stage, rigid

#: A spot that fades from here to 90 degrees emits as much as a Lambertian patch of the same peak.
_LAMBERTIAN_INNER_ANGLE = math.acos(3 / 4)


def add_light(scene: Scene, stage: Stage, prim: Prim) -> None:
    kind = prim.GetTypeName()
    if kind in ("DomeLight", "DomeLight_1"):
        _add_dome(scene, stage, prim)
    elif kind in ("DistantLight", "SphereLight", "CylinderLight", "DiskLight", "RectLight"):
        light = _distant(stage, prim) if kind == "DistantLight" else _shaped(stage, prim, _area(stage, prim))
        _, _, back, light.position = stage.matrix(prim)[:3].T
        light.direction = -back / np.linalg.norm(back)
        light.casts_shadows = stage.get(prim, "inputs:shadow:enable", True)
        scene.lights.append(light)
    else:
        stage.ignore(f"the light of prims of the type {kind}")


def _luminance(stage: Stage, prim: Prim) -> Array:
    color = np.array(stage.get(prim, "inputs:color"), float)
    if stage.get(prim, "inputs:enableColorTemperature"):
        color *= UsdLux.BlackbodyTemperatureAsRgb(stage.get(prim, "inputs:colorTemperature"))
    color *= stage.get(prim, "inputs:intensity") * 2 ** stage.get(prim, "inputs:exposure")
    return color.clip(0)


def _distant(stage: Stage, prim: Prim) -> Light:
    radius = min(max(math.radians(stage.get(prim, "inputs:angle")) / 2, 0), math.pi / 2)
    is_illuminance = stage.get(prim, "inputs:normalize") or not radius
    illuminance = _luminance(stage, prim) * (1 if is_illuminance else math.pi * math.sin(radius) ** 2)
    return Light("directional", illuminance, radius=min(radius, 1))


def _area(stage: Stage, prim: Prim) -> Light:
    kind, (x, y, z) = prim.GetTypeName(), np.linalg.norm(stage.matrix(prim)[:3, :3], axis=0)
    radius, length, width, height = (
        stage.get(prim, f"inputs:{name}", 0) for name in ("radius", "length", "width", "height")
    )
    area = {
        "SphereLight": 4 * math.pi * radius**2 * (x * y + y * z + z * x) / 3,
        "CylinderLight": math.pi * radius * (y + z) * length * x,
        "DiskLight": math.pi * radius**2 * x * y,
        "RectLight": width * height * x * y,
    }[kind]
    # A normalised light's luminance is over its area in the stage's units.
    emitted = _luminance(stage, prim) * (stage.metres**2 if stage.get(prim, "inputs:normalize") else area)
    if kind in ("SphereLight", "CylinderLight"):
        is_point = stage.get(prim, "treatAsPoint", False)
        return Light("point", emitted / 4, radius=0 if is_point else radius * min(y, z))
    radius = math.sqrt(area / math.pi)
    return Light("spot", emitted, inner_angle=_LAMBERTIAN_INNER_ANGLE, outer_angle=math.pi / 2, radius=radius)


def _shaped(stage: Stage, prim: Prim, light: Light) -> Light:
    """The light within its cone, if it has one."""
    angle = math.radians(stage.get(prim, "inputs:shaping:cone:angle", 180))
    if not 0 < angle <= math.pi / 2 or (light.kind == "spot" and angle == math.pi / 2):
        return light
    softness = min(max(stage.get(prim, "inputs:shaping:cone:softness", 0), 0.01), 1)
    return replace(light, kind="spot", inner_angle=angle * (1 - softness), outer_angle=angle)


def _add_dome(scene: Scene, stage: Stage, prim: Prim) -> None:
    radiance = _luminance(stage, prim).reshape(1, 1, 3)
    asset = stage.get(prim, "inputs:texture:file")
    if stage.get(prim, "inputs:texture:format") not in ("automatic", "latlong"):
        stage.ignore("dome textures that are not latitude-longitude maps")
    elif asset and asset.path and (image := stage.read_image(prim, asset, load_panorama)) is not None:
        radiance = radiance * _reoriented(stage, prim, image)
    if np.asarray(scene.background).any():
        stage.ignore("all dome lights but the first")
        return
    rows = np.sin((np.arange(len(radiance)) + 0.5) / len(radiance) * math.pi)
    scene.ambient = np.average(radiance.mean(axis=1), axis=0, weights=rows)
    scene.background = radiance.squeeze() if radiance.size == 3 else radiance


def _reoriented(stage: Stage, prim: Prim, image: Array) -> Array:
    """A dome's image as the scene's background. Its own has +Y along the top, and +Z in the middle."""
    pole = stage.get(prim, "poleAxis", "Y")
    upright = FROM_Z["Y"].T if (stage.up_axis if pole == "scene" else pole) == "Z" else np.eye(4)
    rows, columns = image.shape[:2]
    latitude = (0.5 - (np.arange(rows)[:, None] + 0.5) / rows) * math.pi
    longitude = (0.5 - (np.arange(columns) + 0.5) / columns) * math.tau
    level = np.cos(latitude)
    directions = np.broadcast_arrays(level * np.cos(longitude), level * np.sin(longitude), np.sin(latitude))
    x, y, z = np.tensordot((rigid(stage.matrix(prim)) @ upright)[:3, :3].T, directions, 1)
    row = (np.arccos(y.clip(-1, 1)) / math.pi * rows).astype(int).clip(0, rows - 1)
    column = np.floor((0.5 - np.arctan2(x, z) / math.tau) * columns).astype(int) % columns
    return np.asarray(image[row, column])
