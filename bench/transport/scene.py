"""One description of a scene, in bitray's frame and glTF's units. Colours are linear."""

import math
from dataclasses import dataclass, field

import numpy as np

from .meshes import Floats, Mesh, Xyz, basis, casing

Rgb = tuple[float, float, float]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


def grey(value: float) -> Rgb:
    return (value, value, value)


@dataclass(frozen=True)
class Matte:
    """Lambertian."""

    color: Rgb = WHITE
    texture: bytes | None = None
    """An sRGB PNG or JPEG that multiplies the colour."""
    opacity: float = 1.0


@dataclass(frozen=True)
class Metal:
    """GGX, with Schlick's Fresnel term. One that is not white must be rough and isotropic."""

    roughness: float
    color: Rgb = WHITE
    anisotropy: float = 0.0
    rotation: float = 0.0
    """Of the anisotropy, in radians. Unless it is 0, the mesh must be a square `quad`."""


@dataclass(frozen=True)
class Glass:
    """The boundary of a solid, whose triangles face outward."""

    roughness: float = 0.0
    ior: float = 1.5
    color: Rgb = WHITE
    transmittance: Rgb = WHITE
    """The share of light that is left after a metre inside."""


@dataclass(frozen=True)
class Lamp:
    """A flat surface that emits from both sides and reflects nothing."""

    radiance: Rgb
    texture: bytes | None = None
    back_hidden: bool = False


Material = Matte | Metal | Glass | Lamp
Surface = tuple[Mesh, Material]


def one_sided_lamp(mesh: Mesh, radiance: Rgb) -> list[Surface]:
    """bitray's emitters have two sides and Mitsuba's one, so both get a black casing over the back."""
    return [(mesh, Lamp(radiance, back_hidden=True)), (casing(mesh, 0.005), Matte(BLACK))]


@dataclass(frozen=True)
class Point:
    position: Xyz
    candela: Rgb


@dataclass(frozen=True)
class Spot:
    position: Xyz
    direction: Xyz
    candela: Rgb
    inner: float
    outer: float
    """Radians from the axis."""


@dataclass(frozen=True)
class Sun:
    direction: Xyz
    lux: Rgb


Light = Point | Spot | Sun


@dataclass(frozen=True)
class Camera:
    """Upright, with a square image."""

    eye: Xyz
    forward: Xyz
    degrees: float

    def vectors(self) -> Floats:
        """A row for `bitray --cameras`."""
        right, up, back = basis(self.forward)
        across, down = 2 * math.tan(math.radians(self.degrees) / 2) * np.stack([right, -up])
        return np.concatenate([self.eye, -back - (across + down) / 2, across, down])


@dataclass(frozen=True)
class Scene:
    camera: Camera
    surfaces: list[Surface]
    lights: list[Light] = field(default_factory=list)
    sky: Floats | None = None
    """An equirectangular panorama, (H, W, 3), as bitray reads one."""
    bounces: int = 8
