"""What the fidelity `phong` needs, to give the look of MuJoCo. Colours here are a display's values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ._arrays import ArrayLike

if TYPE_CHECKING:
    from ._look import Texture

_BLACK = (0.0, 0.0, 0.0)


@dataclass(eq=False, kw_only=True)
class PhongMaterial:
    """A material's terms. Its colour and its emission are the material's own, encoded as sRGB."""

    #: The strength of its highlights, and their exponent.
    specular: float = 0.0
    shininess: float = 0.0
    #: The strength of its mirror reflection, from 0 to 1.
    reflectance: float = 0.0
    #: A factor on its alpha when it is seen from behind. Below 1, its back is lit as its front is.
    back_alpha: float = 1.0
    casts_shadows: bool = True
    #: A factor on the lit colour, in place of the base colour's texture. It is shown with no decoding.
    texture: "Texture | None" = None


@dataclass(eq=False, kw_only=True)
class PhongLight:
    """A light as OpenGL has it. Its diffuse term is its intensity over pi, and a spot ends sharply."""

    ambient: ArrayLike = _BLACK
    specular: ArrayLike = _BLACK
    #: A point or spot light is divided by a + b d + c d^2 at a distance d, in place of d^2.
    attenuation: ArrayLike = (1.0, 0.0, 0.0)
    #: A spot is multiplied by this power of the cosine from its axis.
    exponent: float = 0.0
    #: Half the side of the shadow map outside which it casts no shadow. For a spot, at a depth of 1 m.
    shadow_extent: float | None = None
    #: The centre of a directional light's shadow map. What lies behind that casts no shadow.
    shadow_origin: ArrayLike = _BLACK


@dataclass(eq=False)
class Haze:
    """A band along the horizon, where the ground through `origin` meets the sky."""

    color: ArrayLike
    #: The share of the sky's distance that it covers on the ground.
    width: float
    origin: ArrayLike = (0.0, 0.0, 0.0)
    normal: ArrayLike = (0.0, 0.0, 1.0)


@dataclass(eq=False)
class Fog:
    """OpenGL's linear fog, between two depths."""

    color: ArrayLike
    start: float
    end: float


@dataclass(eq=False, kw_only=True)
class PhongScene:
    """A scene's terms, which replace its ambient light and the headlight of a scene with no lights."""

    ambient: ArrayLike = _BLACK
    #: The terms of a light that shines along each camera's axis, and casts no shadow.
    headlight_diffuse: ArrayLike = _BLACK
    headlight_specular: ArrayLike = _BLACK
    #: Six uint8 images in OpenGL's order, in place of the background. Its +Y is up, and its -Z is our +Y.
    skybox: Sequence[ArrayLike] | None = field(default=None, repr=False)
    #: How far the sky is from each camera. It hides the colour of all that lies beyond. A haze needs it.
    sky_distance: float | None = None
    haze: Haze | None = None
    fog: Fog | None = None
