"""The part of a renderer that belongs to the Whitted and path tracers."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._arrays import ArrayLike, floats
from ._base import Base
from ._device import DeviceInfo, open_device
from ._errors import FileError
from ._frame import Frame, lay_out
from ._guard import guarded, guarded_methods
from ._load import FilePath, Source
from ._output_format import OutputFormat
from ._settings import Integrator

#: Takes the number of samples that are traced so far, and how many there will be.
Progress: TypeAlias = Callable[[int, int], object]


@dataclass(frozen=True)
class Plan:
    """How a renderer will make its next frame. Print it for a summary."""

    device: DeviceInfo
    integrator: Integrator
    #: The samples of colour that each pixel takes.
    samples: int
    #: The width and height at which those are traced.
    traced_size: tuple[int, int]
    #: The cameras that are rendered together. If the device cannot hold all, the frame is on the host.
    cameras_per_part: int
    parts: int
    #: The most samples in a tile, or 0 without tiles.
    tile_samples: int
    #: The device's memory for one part's outputs, for its film, and for a tile.
    output_bytes: int
    film_bytes: int
    tile_bytes: int
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return self._summary


@guarded_methods
class Film(Base):
    """Paths depend only on the seed, the camera's stream, the frame's number and the pixel."""

    def plan(self) -> Plan:
        """How the next frame will be made: its backend, integrator, samples, tiling and memory."""
        return self._raw.plan()

    def set_focus(self, aperture: ArrayLike, distance: ArrayLike, cameras: ArrayLike | None = None) -> None:
        """Gives cameras depth of field in the path tracer. Each value is one, or one for each camera.

        `aperture` is the radius of the lens and `distance` the depth that is sharp, both in metres.
        """
        chosen = self._cameras(cameras)
        apertures = self._for_each("aperture", floats("aperture", aperture), chosen)
        distances = self._for_each("distance", floats("distance", distance), chosen)
        self._raw.set_focus(chosen, apertures, distances)

    def set_spp(self, spp: int) -> None:
        """Changes the number of paths through each pixel in a frame. Accumulated ones stay."""
        self._raw.set_spp(spp)
        self.settings = self._raw.settings()

    @property
    @guarded
    def accumulated_samples(self) -> int:
        """The samples in each pixel that a progressive renderer's next frame will add to."""
        return self._raw.accumulated_samples()

    def reset_samples(self) -> None:
        """Has a progressive renderer start again, and replay the samples of its seed.

        Setting anything that the cameras could see does so too.
        """
        self._raw.reset_samples()

    def checkpoint(self) -> bytes:
        """The samples that a progressive renderer has so far, for `resume` on any backend."""
        return self._raw.checkpoint()

    def save_checkpoint(self, path: FilePath) -> None:
        """Writes the `checkpoint` to a file. One that is there stays whole until the new one is."""
        _native.write_atomically(path, self.checkpoint())


@guarded
def open_checkpoint(checkpoint: Source) -> Frame:
    """The frame in a checkpoint or its file, from this release or an earlier one, with no world.

    It has `rgb`, `rgb_float`, `radiance`, `alpha` and `variance`, and `albedo` and `shading_normals` if they
    were kept. Its `settings.spp` is the number of samples.
    """
    renderer = _native.Renderer.develop(open_device("cpu")._raw, read_checkpoint(checkpoint))
    layouts, wanted = lay_out(renderer, OutputFormat())
    return Frame(renderer.settings(), OutputFormat(), layouts, renderer.frame(wanted))


def read_checkpoint(source: Source) -> bytes:
    if isinstance(source, bytes):
        return source
    try:
        # A pipe can block for ever, and a device need never end.
        if stat.S_ISREG(os.stat(source).st_mode):
            return Path(source).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read the checkpoint {source}: {error.strerror}") from error
    raise FileError(f"cannot read the checkpoint {source}: it is not a regular file")
