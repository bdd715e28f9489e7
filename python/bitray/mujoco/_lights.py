"""A model's lights, each with OpenGL's terms and with a physical intensity."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from .. import poses
from .._look import Light
from .._phong import PhongLight
from .._renderer import Renderer
from ._fields import Array, Fields, finite

_TERMS = "type", "active", "castshadow", "cutoff", "exponent"
_VECTORS = "diffuse", "ambient", "specular", "attenuation"
LIGHT = np.dtype([*((name, "f4") for name in _TERMS), *((name, "f4", 3) for name in _VECTORS)])
IMAGE_LIGHT = int(mujoco.mjtLightType.mjLIGHT_IMAGE)

#: The widest half angle of a spot's shadow map, in degrees.
_WIDEST_SHADOW = 80


def light_table(fields: Fields) -> Array:
    """A row for each world, or one for all, and a column for each light."""
    table = np.zeros((fields.worlds("light"), fields.model.nlight), LIGHT)
    for name in *_TERMS, *_VECTORS:
        table[name] = np.maximum(finite(fields, f"light_{name}"), 0)
    return switch_off(table)


def switch_off(table: Array) -> Array:
    """Blackens the lights that are not active, and image lights, which MuJoCo's OpenGL renderer lacks too."""
    table["active"] *= table["type"] != IMAGE_LIGHT
    table["castshadow"] *= table["active"]
    for name in "diffuse", "ambient", "specular":
        table[name] *= table["active"][..., None]
    return table


def light_of(model: mujoco.MjModel, terms: Any, position: Array, direction: Array) -> Light:
    """A physical light fades with distance, so it is matched to MuJoCo's at the model's centre."""
    kind, is_directional = int(terms["type"]), terms["type"] == int(mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
    x, y, z = (position - model.stat.center).tolist()
    square = 1 if is_directional else max(x * x + y * y + z * z, 0.01 * model.stat.extent**2)
    phong = PhongLight(
        ambient=terms["ambient"] * square,
        specular=terms["specular"] * square,
        attenuation=terms["attenuation"] * square,
        exponent=terms["exponent"],
    )
    light = Light(
        "point",
        terms["diffuse"] * (math.pi * square),
        position=position.tolist(),
        direction=direction.tolist(),
        casts_shadows=bool(terms["castshadow"]) and model.vis.quality.shadowsize > 0,
        phong=phong,
    )
    if is_directional:
        light.kind, phong.shadow_origin = "directional", light.position
        phong.shadow_extent = model.stat.extent * model.vis.map.shadowclip
    elif kind == int(mujoco.mjtLightType.mjLIGHT_SPOT):
        light.kind, light.outer_angle = "spot", math.radians(min(terms["cutoff"], 180))
        half = min(terms["cutoff"] * model.vis.map.shadowscale, _WIDEST_SHADOW)
        phong.shadow_extent = _tangent(half)
    if phong.shadow_extent is not None and phong.shadow_extent < 1e-6:
        light.casts_shadows, phong.shadow_extent = False, None
    return light


def set_lights(renderer: Renderer, lights: Sequence[Light] | Sequence[Sequence[Light]]) -> None:
    """Gives a renderer lights even at a fidelity that ignores them, so that a higher one has them."""
    fidelity = renderer.settings.fidelity
    if is_unlit := fidelity in ("low", "medium"):
        renderer.set_fidelity("high")
    try:
        renderer.set_lights(lights)
    finally:
        if is_unlit:
            renderer.set_fidelity(fidelity)


@functools.lru_cache(256)
def _tangent(degrees: float) -> float:
    """It comes from bitray's own sine, since `math.tan` differs between platforms."""
    x, y, _ = poses.from_axis_angle([0, 0, 0], [0, 0, 1], math.radians(degrees))[:, 0].tolist()
    return float(y / x)
