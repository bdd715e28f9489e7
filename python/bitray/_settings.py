"""What a renderer renders, and how to read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, TypeAlias

from . import _native
from ._arrays import Floats, from_bytes
from ._errors import require_count
from ._guard import guarded, guarded_methods

Fidelity: TypeAlias = Literal["low", "medium", "high", "veryhigh", "phong"]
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
    #: The number of time samples at which the world is placed. With one for each line, every line is exact.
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
    two_sided: bool = False


def resolve(keywords: Mapping[str, Any]) -> Settings:
    """The settings that `Renderer`'s keywords come to. One that is `None` counts as not given."""
    given = {name: _plain(value) for name, value in keywords.items() if value is not None}
    if isinstance(given.get("outputs"), Iterable):
        given["outputs"] = output_names(given["outputs"])
    return _native.resolve_settings(given)


def output_names(outputs: Iterable[str]) -> tuple[str, ...]:
    return (outputs,) if isinstance(outputs, str) else tuple(outputs)


def from_fields(fields: dict[str, Any]) -> Settings:
    """The native module calls this to make a `Settings` of serde's dictionary."""
    fields["outputs"] = tuple(fields["outputs"])
    if fields["rolling_shutter"]:
        fields["rolling_shutter"] = RollingShutter(**fields["rolling_shutter"])
    return Settings(**fields)


def _plain(value: Any) -> Any:
    """Python's own form of a scalar from NumPy, PyTorch or JAX."""
    if isinstance(value, RollingShutter):
        return {name: _plain(field) for name, field in vars(value).items()}
    return value.item() if getattr(value, "ndim", None) == 0 else value


class FlowStatus(IntEnum):
    """What became of a pixel's surface point in the other frame. For `MISS` and `BEHIND` its flow is 0."""

    VALID = 0
    MISS = 1
    BEHIND = 2
    OUT_OF_FRAME = 3
    OCCLUDED = 4


@guarded_methods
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


@guarded
def probe_directions(count: int) -> Floats:
    """The (count, 3) unit directions of a camera's probes, as (forward, left, up) in its frame."""
    require_count("count", count, 1 << 24)
    return from_bytes(_native.probe_directions(count), "float32", (-1, 3))
