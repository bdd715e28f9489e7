"""glTF animations, and their frames as files."""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _native
from ._arrays import ArrayLike, floats
from ._aspect import as_rows, fitted
from ._deformation import Posture
from ._device import Backend, Device, Options, open_device
from ._errors import InputError, warn_of
from ._film import Progress
from ._guard import callback, guarded, guarded_methods
from ._load import FilePath, Source, load_panorama
from ._scene import Asset, Scene
from ._settings import resolve


@dataclass(frozen=True)
class Clip:
    """One of a file's animations, such as a walk."""

    name: str
    #: The time of its last key, in seconds.
    duration: float


@guarded_methods
class Animation:
    """A glTF scene with its clips, from `load_animation`. A clip is chosen by its index or its name."""

    def __init__(self, raw: _native.Animation) -> None:
        self._raw = raw
        #: In the file's order.
        self.clips = tuple(Clip(*clip) for clip in raw.clips())

    def scene_at(self, seconds: float, clip: int | str = 0) -> Scene:
        """The scene at a time in a clip. Before the first key and after the last, it stands still."""
        return self._raw.scene_at(self._index(clip), seconds)

    def asset(self) -> Asset:
        """An asset with a part for each instance, which `Renderer.set_posture` plays with no reload."""
        return self._raw.asset()

    def posture(self, seconds: ArrayLike, clip: int | str = 0) -> Posture:
        """The posture of a copy of that asset at each of these times in a clip."""
        times = floats("seconds", seconds)
        flat = self._raw.posture(self._index(clip), times.ravel().tolist())
        arrays = map(np.asarray, (flat.transforms, flat.bones, flat.morph_weights))
        copies = max(times.size, 1)
        return Posture(*(it.reshape(*times.shape, len(it) // copies, *it.shape[1:]) for it in arrays))

    def __repr__(self) -> str:
        return f"<bitray.Animation of the clips {[clip.name for clip in self.clips]}>"

    def _index(self, clip: int | str) -> int:
        names = [each.name for each in self.clips]
        if clip not in (*names, *range(len(names))):
            raise InputError(f"there is no clip {clip!r}; the file has {names or 'none'}")
        return names.index(clip) if isinstance(clip, str) else int(clip)


@guarded
def load_animation(source: Source, *, strict: bool = False) -> Animation:
    """Loads a glTF file with its clips, which move nodes, skins and morph targets.

    `strict` is as for `load_scene`.
    """
    raw, _, warnings = _native.Animation.load(source, strict)
    warn_of(warnings)
    return Animation(raw)


@guarded
def render_animation(
    animation: Animation | Source,
    folder: FilePath,
    *,
    clip: int | str = 0,
    frames: range | None = None,
    fps: float = 30.0,
    cameras: int | ArrayLike = 1,
    fov: float | None = None,
    seed: int = 0,
    environment: Source | None = None,
    backend: Backend | Options | Device = "auto",
    progress: Progress | None = None,
    **settings: Any,
) -> list[Path]:
    """Renders frames of a clip into files such as `rgb_cam00_0012.png`, and lists them.

    Each file appears once it is whole, and replaces any of its name. After a failure, those so far stay.

    Args:
        animation: A glTF file, or what `load_animation` made of one.
        folder: Where the files go. It is created if need be.
        clip: An index or a name.
        frames: Their numbers; frame n shows the time n / fps. By default all, up to the clip's last key.
        fps: Frames in a second.
        cameras: (N, 12) cameras that stand still, or a number of default ones. Those are the file's own,
            which move with the clip, and then others that show all of it.
        fov: The horizontal field of view of default cameras, in degrees.
        seed: Chooses the default cameras and the paths.
        environment: An equirectangular `.hdr` or `.exr` file for the background.
        backend: As for `Renderer`.
        progress: As for `Renderer.render`, with the samples of all the frames.
        **settings: As for `Renderer`. `outputs` is `rgb` by default; float images go into EXR files.
    """
    if frames is not None and not (isinstance(frames, range) and frames.step == 1):
        raise InputError(f"frames is {frames!r}, but must be a range with a step of 1")
    animation = animation if isinstance(animation, Animation) else load_animation(animation)
    given = as_rows("cameras", cameras) if not isinstance(cameras, Integral) else None
    chosen = resolve({"outputs": ["rgb"], **settings, "cameras": cameras if given is None else len(given)})
    sequence = SimpleNamespace(
        clip=animation._index(clip),
        frames=frames,
        fps=fps,
        cameras=fitted(given, chosen.width, chosen.height),
        fov=fov,
        seed=seed,
        background=None if environment is None else load_panorama(environment),
    )
    device = backend if isinstance(backend, Device) else open_device(backend)
    return animation._raw.save(
        device._raw, sequence, chosen, folder, callback(progress) if progress else None
    )
