"""Materials, from `UsdPreviewSurface`s and display colours."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdShade

from .._look import Material, Texture
from ._stage import Prim, Stage
from ._textures import Channel, Inputs, Lookup

#: `UsdPreviewSurface`'s default colour and roughness.
_GREY, _ROUGHNESS = (0.18, 0.18, 0.18), 0.5


@dataclass
class Surface:
    """A material, and the primvars that it reads."""

    material: Material
    #: The primvar of each set of texture coordinates.
    uv_names: list[str] = field(default_factory=list)
    #: Whether the display colour is its base colour.
    is_painted: bool = False
    #: The material in each such colour and alpha mode.
    painted: dict[tuple[tuple[float, ...], str], Material] = field(default_factory=dict)


class Materials:
    """Each is converted once."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._inputs = stage, Inputs(stage)
        self._surfaces: dict[Any, Surface] = {}

    def bound_to(self, prim: Prim) -> Surface:
        """That of a gprim or a subset."""
        bound = (UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(it)[0] for it in ("preview", "full"))
        material = next(filter(None, bound), None)
        key = material and shared_path(material.GetPrim())
        if key not in self._surfaces:
            shader = material and material.ComputeSurfaceSource()[0]
            if shader and shader.GetShaderId() == "UsdPreviewSurface":
                self._surfaces[key] = _PreviewSurface(self._stage, self._inputs, shader).surface
            else:
                self._surfaces[key] = Surface(Material(roughness=_ROUGHNESS), is_painted=True)
                if material:
                    self._stage.ignore("materials with no UsdPreviewSurface")
        return self._surfaces[key]

    def has_vertex_colors(self, prim: Prim) -> bool:
        """Whether a mesh's display colour or opacity varies."""
        primvars = map(
            UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance, ("displayColor", "displayOpacity")
        )
        return prim.IsA(UsdGeom.Mesh) and any(it.GetInterpolation() != "constant" for it in primvars)

    def painted(self, surface: Surface, prim: Prim, has_vertex_colors: bool) -> Material:
        """A surface's material on one gprim."""
        if not surface.is_painted:
            return surface.material
        colors, opacities = (
            UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(name).ComputeFlattened(self._stage.time)
            for name in ("displayColor", "displayOpacity")
        )
        colors, opacities = colors or [_GREY], opacities or [1]
        color = (1.0,) * 4 if has_vertex_colors else tuple(np.clip([*colors[0], opacities[0]], 0, 1).tolist())
        color = (*color[:3], color[3] * np.asarray(surface.material.base_color)[3])
        mode: Any = "blend" if np.min(opacities) < 1 else surface.material.alpha_mode
        if (color, mode) not in surface.painted:
            surface.painted[color, mode] = replace(surface.material, base_color=color, alpha_mode=mode)
        return surface.painted[color, mode]


def shared_path(prim: Prim) -> Any:
    """A path that all instances of a prim have in common."""
    return (prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim).GetPath()


class _PreviewSurface:
    """Packs a shader's inputs into glTF's images."""

    def __init__(self, stage: Stage, inputs: Inputs, shader: Any) -> None:
        self._stage, self._inputs, self._shader = stage, inputs, shader
        self.surface = Surface(Material())
        material = self.surface.material
        source, kind, _ = inputs.source(shader, "diffuseColor")
        if kind.startswith("UsdPrimvarReader"):
            self.surface.is_painted = inputs.value(source, "varname", "") == "displayColor"

        diffuse = [1.0] * 3 if self.surface.is_painted else _GREY
        material.base_color, material.base_color_texture = self._pack(True, diffuseColor=diffuse, opacity=1)
        material.cutoff = float(np.clip(inputs.value(shader, "opacityThreshold", 0), 0, 1))
        if inputs.lookup(shader, "opacity", 1) or material.base_color[3] < 1:
            material.alpha_mode = "mask" if material.cutoff else "blend"
        factors, material.metallic_roughness_texture = self._pack(
            False, _=1, roughness=_ROUGHNESS, metallic=0
        )
        _, material.roughness, material.metallic = factors
        if inputs.value(shader, "useSpecularWorkflow", 0):
            material.metallic = 0
        material.ior = float(np.clip(inputs.value(shader, "ior", 1.5), 1, 1000))
        factors, material.clearcoat_texture = self._pack(False, clearcoat=0, _=[1, 1])
        material.clearcoat = factors[0]
        factors, material.clearcoat_roughness_texture = self._pack(False, _=1, clearcoatRoughness=0.01, __=1)
        material.clearcoat_roughness = factors[1]
        _, material.occlusion_texture = self._pack(False, occlusion=1, _=[1, 1])

        material.emissive = np.maximum(inputs.value(shader, "emissiveColor", [0, 0, 0]), 0)
        if glow := inputs.lookup(shader, "emissiveColor", 3):
            peak = max(1.0, *(channel.values.max() for channel in glow.channels))
            dimmed = [Channel(it.texels, it.values / peak) for it in glow.channels]
            material.emissive, material.emissive_texture = [peak] * 3, self._texture(glow, dimmed, True)
        if normal := inputs.lookup(shader, "normal", 3):
            # An image with no bias holds what glTF's does.
            is_signed = any(channel.values.min() < 0 for channel in normal.channels)
            encoded = [Channel(it.texels, (it.values + 1) / 2) for it in normal.channels]
            material.normal_texture = self._texture(normal, encoded if is_signed else normal.channels, False)

    def _pack(self, is_color: bool, **defaults: Any) -> tuple[list[float], Texture | None]:
        """The factors of some inputs side by side, and one texture for those that have any."""
        factors: list[float] = []
        channels: list[Channel] = []
        lookups: list[Lookup] = []
        for name, default in defaults.items():
            width = np.size(default)
            lookup = self._inputs.lookup(self._shader, name, width)
            value = 1 if lookup else self._inputs.value(self._shader, name, default)
            factors += np.resize(np.clip(value, 0, 1), width).tolist()
            channels += lookup.channels if lookup else [Channel.constant(1)] * width
            lookups += [lookup] if lookup else []
        if len({(it.primvar, it.transform.tobytes()) for it in lookups}) > 1:
            names = " and ".join(name for name in defaults if not name.startswith("_"))
            self._stage.warn(self._shader.GetPrim(), f"the textures of {names} both lie as the first does")
        return factors, self._texture(lookups[0], channels, is_color) if lookups else None

    def _texture(self, lookup: Lookup, channels: list[Channel], is_color: bool) -> Texture:
        names = self.surface.uv_names
        names += [] if lookup.primvar in names else [lookup.primvar]
        return lookup.texture(channels, is_color, names.index(lookup.primvar))
