"""What a renderer renders, and how to read it."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal, TypeAlias

from . import _native
from ._arrays import Floats, from_bytes
from ._errors import InputError, require_count

Fidelity: TypeAlias = Literal["low", "medium", "high", "veryhigh"]
Integrator: TypeAlias = Literal["direct", "whitted", "path"]
Preset: TypeAlias = Literal["offline", "realtime"]
ToneMapping: TypeAlias = Literal["clamp", "aces", "neutral"]

#: The value of `instance` and `semantic` where a ray hits nothing.
MISS = 0xFFFFFFFF


@dataclass(frozen=True)
class RollingShutter:
    """A shutter that exposes an image line by line, between shutter open and close."""

    #: Rows go from the top, as in a camera, and columns from the left, as in a spinning lidar.
    lines: Literal["rows", "columns"]
    #: The number of moments at which the world is placed. With one for each line, every line is exact.
    steps: int
    #: The share of the time that the readout takes: below 1 with blur samples, and 1 without.
    readout: float = 1.0


@dataclass(frozen=True)
class Settings:
    """A renderer's settings. See `Renderer` for their meaning."""

    width: int
    height: int
    cameras: int
    outputs: tuple[str, ...]
    fidelity: Fidelity
    near: float
    far: float
    alpha_masks: bool
    anti_aliasing: int
    blur: int
    rolling_shutter: RollingShutter | None
    probes: int
    overlays: int
    slots_per_overlay: int
    integrator: Integrator
    spp: int
    max_bounces: int
    clamp: float
    denoise: bool
    temporal: bool
    upscale: int
    progressive: bool
    transparent_background: bool
    bloom: float
    tone_mapping: ToneMapping
    memory_budget: int | None


def over_preset(preset: Preset | None, **given: Any) -> Settings:
    """A preset's settings, or the defaults, with those that are given and not `None`."""
    chosen = {name: value for name, value in given.items() if value is not None}
    settings = replace(_native.default_settings(preset), **chosen)
    if "spp" in chosen:
        require_path(settings.integrator)
    return settings


def require_path(integrator: Integrator) -> None:
    """The other integrators would ignore a number of paths."""
    if integrator != "path":
        raise InputError(
            f"spp needs integrator='path', not {integrator!r}; the others supersample by anti_aliasing"
        )


class FlowStatus(IntEnum):
    """What became of a pixel's surface point in the other frame. For `MISS` and `BEHIND` its flow is 0."""

    VALID = 0
    MISS = 1
    BEHIND = 2
    OUT_OF_FRAME = 3
    OCCLUDED = 4


@dataclass(frozen=True)
class IdLayout:
    """How one camera's `instance` ids are laid out: its scene's instances, then every overlay's slots."""

    scene_instances: int
    slots_per_overlay: int

    def slot_id(self, overlay: int, slot: int) -> int:
        """The id of a slot of an overlay."""
        return self.scene_instances + overlay * self.slots_per_overlay + slot

    def source(self, instance: int) -> int | tuple[int, int] | None:
        """What an id stands for: the index of a scene's instance, (overlay, slot), or `None` for a miss."""
        if instance < self.scene_instances:
            return int(instance)
        if instance == MISS or not self.slots_per_overlay:
            return None
        return divmod(int(instance) - self.scene_instances, self.slots_per_overlay)


def probe_directions(count: int) -> Floats:
    """The (count, 3) unit directions of a camera's probes, as (forward, left, up) in its frame."""
    require_count("count", count, 1 << 24)
    return from_bytes(_native.probe_directions(count), "float32", (-1, 3))
