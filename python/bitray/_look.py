"""Materials, lights and backgrounds. Colours are linear RGB."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, TypeAlias

from ._arrays import ArrayLike
from ._guard import guarded_methods
from ._phong import PhongLight, PhongMaterial

Vector: TypeAlias = Sequence[float] | ArrayLike
Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]


@dataclass(eq=False)
class Texture:
    """An image, and how it lies on a mesh. Textures that hold the same array share its memory."""

    #: uint8 (H, W, 4) or (H, W, 3), from the top row. It is sRGB where it gives a colour.
    image: ArrayLike = field(repr=False)
    _: KW_ONLY
    #: What lies beyond its edges, along u and along v.
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    #: Whether magnified texels show as sharp squares.
    nearest: bool = False
    #: Which of the mesh's `uv_sets` applies.
    uv_set: int = 0
    #: The 2 x 3 matrix that takes (u, v, 1) to the coordinates looked up.
    transform: ArrayLike = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))


@guarded_methods
@dataclass(eq=False)
class Material:
    """How a surface looks, after glTF's metallic-roughness model. The default is matte white."""

    #: Red, green, blue and alpha, each from 0 to 1.
    base_color: Vector = (1.0, 1.0, 1.0, 1.0)
    _: KW_ONLY
    base_color_texture: Texture | None = None
    metallic: float = 0.0
    roughness: float = 1.0
    #: Factors on roughness (green) and metalness (blue).
    metallic_roughness_texture: Texture | None = None
    normal_texture: Texture | None = None
    normal_scale: float = 1.0
    occlusion_texture: Texture | None = None
    occlusion_strength: float = 1.0
    #: Emitted radiance; it may exceed 1.
    emissive: Vector = (0.0, 0.0, 0.0)
    emissive_texture: Texture | None = None
    #: The share of light that passes through, as through thin glass.
    transmission: float = 0.0
    #: A mask cuts holes in every output where alpha is below `cutoff`. Blending affects colour alone.
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    cutoff: float = 0.5
    #: Whether the base colour shows as it is, whatever the lighting.
    unlit: bool = False
    #: This and the fields below are glTF's KHR_materials extensions, for the whitted and path integrators.
    transmission_texture: Texture | None = None
    #: The index of refraction, from 1 to 1000.
    ior: float = 1.5
    #: The strength of a dielectric's specular reflection.
    specular: float = 1.0
    specular_texture: Texture | None = None
    specular_color: Vector = (1.0, 1.0, 1.0)
    specular_color_texture: Texture | None = None
    #: The strength of a thin, clear layer over the surface.
    clearcoat: float = 0.0
    clearcoat_texture: Texture | None = None
    clearcoat_roughness: float = 0.0
    clearcoat_roughness_texture: Texture | None = None
    clearcoat_normal_texture: Texture | None = None
    clearcoat_normal_scale: float = 1.0
    #: How much rougher the surface is along the direction `anisotropy_rotation` radians from the tangent.
    anisotropy: float = 0.0
    anisotropy_rotation: float = 0.0
    anisotropy_texture: Texture | None = None
    #: Whether the mesh encloses a solid that refracts and absorbs. Otherwise it is a thin wall.
    volume: bool = False
    #: What white light turns into after `attenuation_distance` metres inside the solid.
    attenuation_color: Vector = (1.0, 1.0, 1.0)
    attenuation_distance: float = math.inf
    #: Whether cameras see it from behind too. Shadows, reflections and casts always meet both sides.
    double_sided: bool = True
    #: Its terms for the fidelity `phong`. Without them it is matte there.
    phong: PhongMaterial | None = None

    @staticmethod
    def matte(color: Sequence[float]) -> "Material":
        """A matte dielectric of one RGB colour."""
        return Material((*color, 1.0))

    @staticmethod
    def metal(color: Sequence[float], roughness: float) -> "Material":
        """A metal of one RGB colour."""
        return Material((*color, 1.0), metallic=1.0, roughness=roughness)

    @staticmethod
    def diffuse(color: Sequence[float]) -> "Material":
        """A Lambertian surface of one RGB colour: matte, with no specular reflection."""
        return Material((*color, 1.0), specular=0.0)

    @staticmethod
    def glass(ior: float) -> "Material":
        """A clear, polished solid with this index of refraction. Its mesh should be closed."""
        return Material(ior=ior, roughness=0.0, transmission=1.0, volume=True)

    @staticmethod
    def emitter(radiance: Vector) -> "Material":
        """A surface that emits this radiance and reflects nothing."""
        return Material((0.0, 0.0, 0.0, 1.0), specular=0.0, emissive=radiance)

    @staticmethod
    def textured(texture: Texture | ArrayLike) -> "Material":
        """A matte dielectric coloured by a texture or an image."""
        return Material(base_color_texture=texture if isinstance(texture, Texture) else Texture(texture))


@dataclass(eq=False)
class Light:
    """A punctual light, for the tracers and the fidelities `high`, `veryhigh` and `phong`."""

    kind: Literal["point", "spot", "directional"]
    #: Colour times candela, or times lux if directional. Facing pi lux, a white surface is about white.
    intensity: Vector
    _: KW_ONLY
    position: Vector = (0.0, 0.0, 0.0)
    #: The way that the light travels.
    direction: Vector = (0.0, 0.0, -1.0)
    #: The angles from a spot's axis at which it starts to fade and has faded out, in radians.
    inner_angle: float = 0.0
    outer_angle: float = math.pi / 4
    #: The radius of the emitter in metres, or if directional in radians. It softens shadows.
    radius: float = 0.0
    #: The distance in metres at which a point or spot light has faded out.
    range: float | None = None
    #: Whether anything blocks it. Without shadows it is much cheaper.
    casts_shadows: bool = True
    #: Its terms for the fidelity `phong`. Without them it has no highlights there.
    phong: PhongLight | None = None


@dataclass(eq=False)
class Gradient:
    """A background that blends from straight down through level to straight up."""

    nadir: Vector
    horizon: Vector
    zenith: Vector
