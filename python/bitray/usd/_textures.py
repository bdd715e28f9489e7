"""The inputs of shaders, and the images that `UsdUVTexture`s give them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pxr import UsdShade

from .. import _native
from .._arrays import colors
from .._look import Texture, Wrap
from ._stage import Array, Stage

_CHANNELS = {"r": [0], "g": [1], "b": [2], "a": [3]}
_WRAPS: dict[str, Wrap] = {"clamp": "clamp", "black": "clamp", "mirror": "mirror"}
_LEVELS = np.arange(256, dtype=np.uint8)
_FROM_SRGB = colors("levels", _LEVELS)
#: USD's t runs up an image, and v down it.
_FLIP = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])


@dataclass
class Channel:
    """One channel of an image, and the value that each of its 256 levels stands for."""

    texels: Array
    values: Array

    @staticmethod
    def constant(value: float) -> "Channel":
        return Channel(np.zeros((1, 1), np.uint8), np.full(256, value))


@dataclass
class Lookup:
    """What a `UsdUVTexture` gives to one input."""

    channels: list[Channel]
    primvar: str
    wrap: tuple[Wrap, Wrap]
    transform: Array

    def texture(self, channels: Sequence[Channel], is_color: bool, uv_set: int) -> Texture:
        """These channels in one image, which lies as this one does."""
        height, width = np.max([channel.texels.shape for channel in channels], axis=0)
        image = np.empty((height, width, len(channels)), np.uint8)
        for index, channel in enumerate(channels):
            steps = _FROM_SRGB if is_color and index < 3 else _LEVELS / 255
            levels = np.searchsorted((steps[:-1] + steps[1:]) / 2, channel.values).astype(np.uint8)
            rows, columns = channel.texels.shape
            nearest = np.ix_(np.arange(height) * rows // height, np.arange(width) * columns // width)
            image[..., index] = levels[channel.texels][nearest]
        return Texture(image, wrap=self.wrap, uv_set=uv_set, transform=self.transform)


class Inputs:
    """Follows inputs through their connections. Each image is read once."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._images: dict[str, Array | None] = {}

    def value(self, shader: Any, name: str, default: Any) -> Any:
        """An input's constant. One that is connected to a shader has none."""
        attribute = self._producer(shader, name)
        if attribute and UsdShade.Output.IsOutput(attribute):
            return default
        value = attribute.Get(self._stage.time) if attribute else None
        return default if value is None else value

    def source(self, shader: Any, name: str) -> tuple[Any, str, str]:
        """The shader that an input is connected to, its id, and the output's name. They may be empty."""
        attribute = self._producer(shader, name)
        if not attribute or not UsdShade.Output.IsOutput(attribute):
            return None, "", ""
        source = UsdShade.Shader(attribute.GetPrim())
        return source, source.GetShaderId() or "", attribute.GetBaseName()

    def lookup(self, shader: Any, name: str, width: int) -> Lookup | None:
        """An input's texture, if it has one, with so many channels."""
        source, kind, output = self.source(shader, name)
        asset = self.value(source, "file", None) if kind == "UsdUVTexture" else None
        if not asset or not asset.path:
            return None
        key = asset.resolvedPath or asset.path
        if key not in self._images:
            self._images[key] = self._stage.read_image(source.GetPrim(), asset, _native.load_image)
        if (image := self._images[key]) is None:
            return None
        space = self.value(source, "sourceColorSpace", "auto")
        is_srgb = space == "sRGB" or (space == "auto" and name.endswith("Color"))
        scale, bias = self.value(source, "scale", [1] * 4), self.value(source, "bias", [0] * 4)
        channels = [
            Channel(image[..., k], (_FROM_SRGB if is_srgb and k < 3 else _LEVELS / 255) * scale[k] + bias[k])
            for k in (_CHANNELS.get(output, [0, 1, 2]) * 3)[:width]
        ]
        across, down = (_WRAPS.get(self.value(source, it, ""), "repeat") for it in ("wrapS", "wrapT"))
        primvar, transform = self._coordinates(source)
        return Lookup(channels, primvar, (across, down), (_FLIP @ transform @ _FLIP)[:2])

    def _coordinates(self, texture: Any) -> tuple[str, Array]:
        """The primvar that a texture reads, and the 3 x 3 transform on the way."""
        source, kind, _ = self.source(texture, "st")
        transform = np.eye(3)
        if kind == "UsdTransform2d":
            angle = math.radians(self.value(source, "rotation", 0))
            rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
            transform[:2, :2] = rotation * np.array(self.value(source, "scale", [1, 1]))
            transform[:2, 2] = self.value(source, "translation", [0, 0])
            source, kind, _ = self.source(source, "in")
        return (self.value(source, "varname", "st") if source else "st"), transform

    def _producer(self, shader: Any, name: str) -> Any:
        found = shader.GetInput(name)
        return next(iter(found.GetValueProducingAttributes()), None) if found else None
