import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _arrays, _native
from ._appearance import Appearance
from ._arrays import HOST, ArrayLike
from ._bodies import Bodies
from ._deforming import Deforming
from ._device import Backend, Device, Options, SceneHandle, open_device
from ._errors import InputError
from ._film import Film, Progress, read_checkpoint
from ._frame import Frame, Layout, lay_out
from ._guard import callback, guarded_methods
from ._load import Source, with_environment
from ._output_format import OutputFormat
from ._queries import Queries
from ._scene import Scene
from ._sensors import Sensors
from ._settings import (
    Fidelity,
    Integrator,
    Preset,
    RollingShutter,
    Settings,
    ToneMapping,
    output_names,
    resolve,
)
from ._world_states import WorldStates


@guarded_methods
class Renderer(Bodies, WorldStates, Deforming, Sensors, Appearance, Queries, Film):
    """Renders a batch of cameras, frame after frame.

    Whatever is set holds until it is set again. An image depends only on its own camera, scene and overlays.
    Where a method takes `cameras`, that is an index, indices or a mask, and by default all of them.
    A setting that would have no effect, such as `fidelity` with the path tracer, raises `MisuseError`.

    Args:
        scene: What every camera sees at first. A handle brings its own device.
        width: Pixels in a row of each image.
        height: Rows in each image.
        cameras: The number of cameras.
        outputs: Names such as `rgb`, `depth`, `instance`, `normals`, `flow_backward` and `radiance`.
            `alpha`, `albedo`, `shading_normals` and `variance` need the whitted or path integrator. With
            `diverged`, a bad pose, vertex or light vector is no error, and flags the cameras that have it.
        output_format: The layout and the dtypes of the outputs.
        fidelity: How much work the direct integrator puts into colour. By default `veryhigh`.
        near: Pixels see only what is deeper than this, in metres.
        far: Pixels see only what is this deep at most.
        alpha_masks: Whether alpha masks cut holes.
        two_sided: Whether cameras see both sides of every surface, even of a one-sided material.
        anti_aliasing: Colour takes this many samples across each pixel, and as many down. By default 1.
        blur: Colour takes this many samples between shutter open and close.
        rolling_shutter: How lines are exposed one after the other, if they are.
        probes: The number of probes of each camera, for `probe_distance` and `probe_hit`.
        overlays: The number of overlays, which hold the things that move.
        slots_per_overlay: The number of parts that each overlay can hold.
        preset: Other defaults for the next seven settings: `offline` for the most faithful paths, and
            `realtime` for one sample a frame at half the size. Those that are given win.
        integrator: `direct` (the default) shades the first surfaces, `whitted` follows every reflection and
            refraction without noise, and `path` traces all of the light.
        spp: The samples for each pixel in a frame: by default 64 paths. For `whitted` it is a square number,
            in place of `anti_aliasing`.
        max_bounces: The most reflections and refractions between a light and the eye. By default 8.
        clamp: The most radiance that a path adds at once after two bounces. By default there is no limit.
        denoise: Whether path-traced colour is smoothed within its edges.
        temporal: Whether path-traced frames are jittered, and blended with those before by optical flow.
        upscale: With `temporal`, paths are traced at the size over this.
        progressive: Whether each frame adds its paths to those before, until anything in sight is set.
        transparent_background: Whether the background lowers alpha, and is left out of colour.
        bloom: The share of the light beyond white that spreads around it, from 0 to 1.
        tone_mapping: How radiance becomes `rgb` and `rgb_float`.
        memory_budget: The most bytes for samples and rays under way. No bit depends on it.
        seed: The 64-bit seed of all noise and all paths.
        environment: An equirectangular `.hdr` or `.exr` file in place of `scene`'s background. In the path
            tracer it lights the scene.
        backend: A backend's name, `Options` or a `Device`. Renderers with the same one share a library.
    """

    def __init__(
        self,
        scene: Scene | SceneHandle,
        *,
        width: int = 64,
        height: int = 64,
        cameras: int = 1,
        outputs: Iterable[str] = ("rgb", "depth"),
        output_format: OutputFormat | None = None,
        fidelity: Fidelity | None = None,
        near: float = 0.0,
        far: float = math.inf,
        alpha_masks: bool = True,
        two_sided: bool = False,
        anti_aliasing: int | None = None,
        blur: int = 0,
        rolling_shutter: RollingShutter | None = None,
        probes: int = 0,
        overlays: int = 0,
        slots_per_overlay: int = 0,
        preset: Preset | None = None,
        integrator: Integrator | None = None,
        spp: int | None = None,
        max_bounces: int | None = None,
        clamp: float | None = None,
        denoise: bool | None = None,
        temporal: bool | None = None,
        upscale: int | None = None,
        progressive: bool = False,
        transparent_background: bool = False,
        bloom: float = 0.0,
        tone_mapping: ToneMapping = "clamp",
        memory_budget: int | None = None,
        seed: int = 0,
        environment: Source | None = None,
        backend: Backend | Options | Device = "auto",
    ) -> None:
        arguments = dict(locals())
        super().__init__()
        settings = resolve({name: arguments[name] for name in ("preset", *Settings.__dataclass_fields__)})
        if environment is not None:
            scene = with_environment(scene, environment)
        self.device = _choose_device(scene, backend)
        self._raw = _native.Renderer(self.device.load(scene)._raw, settings)
        self._place, self.cuda_stream = self._raw.place(), self._raw.cuda_stream()
        self._format = chosen = output_format or OutputFormat()
        self._raw.set_output_format(chosen.alpha, chosen.color, chosen.channels_first, chosen.miss)
        self.set_seed(seed)
        self._refresh()

    def set_scene(self, scene: Scene | SceneHandle, cameras: ArrayLike | None = None) -> None:
        """Gives cameras another scene, and resets them."""
        self._raw.set_scene(self._cameras(cameras), self.device.load(scene)._raw)

    def set_outputs(self, outputs: Iterable[str], cameras: ArrayLike | None = None) -> None:
        """Chooses which of the renderer's outputs cameras produce."""
        self._raw.set_outputs(self._cameras(cameras), output_names(outputs))
        self._refresh()

    def set_exposure(self, exposure: ArrayLike, cameras: ArrayLike | None = None) -> None:
        """Sets the factor on radiance before it is encoded as colour: one, or one for each camera."""
        chosen, values = self._cameras(cameras), _arrays.floats("exposure", exposure)
        if not np.all((values >= 0) & (values <= 2.0**30)):
            raise InputError("exposure must be from 0 to 2^30")
        self._raw.set_exposure(chosen, self._for_each("exposure", values, chosen))

    def reset(self, cameras: ArrayLike | None = None) -> None:
        """Makes cameras' next frame their own previous one, so that a teleport shows no flow."""
        self._raw.reset(self._cameras(cameras))

    def resize(
        self, *, width: int | None = None, height: int | None = None, cameras: int | None = None
    ) -> None:
        """Changes the size of the images or of the batch.

        Cameras that remain keep their fields of view. Those made with no `aspect` keep their pixels square.
        """
        now = self.settings
        self._raw.resize(
            now.width if width is None else width,
            now.height if height is None else height,
            now.cameras if cameras is None else cameras,
        )
        self._refresh()
        if now.width * self.settings.height != now.height * self.settings.width:
            self._fit_again()

    def set_fidelity(self, fidelity: Fidelity) -> None:
        """Changes how much work goes into colour."""
        self._raw.set_fidelity(fidelity)
        self._refresh()

    def set_clip(self, near: float, far: float) -> None:
        """Changes the depths, in metres, between which pixels see."""
        self._raw.set_clip(near, far)
        self._refresh()

    def prepare(self) -> None:
        """Compiles the kernels that the renderer needs as it is now set, so that no later step waits for one.

        Call it once lenses, noise, variations and assets are in place, or the next frame compiles them.
        """
        self._raw.prepare()

    def render(self, *, out: Mapping[str, Any] | None = None, progress: Progress | None = None) -> Frame:
        """Renders a frame and waits for it. Other Python threads run meanwhile.

        `out` maps outputs to your own contiguous arrays of their shape and dtype, which are rendered into.
        The Whitted and path tracers call `progress(done, total)` on this thread, with counts of samples.
        If it raises, the render stops as it does on Ctrl-C, and accumulated samples are lost.
        """
        frame = self.launch(out=out, progress=progress)
        self._raw.sync()
        return frame

    def launch(self, *, out: Mapping[str, Any] | None = None, progress: Progress | None = None) -> Frame:
        """Like `render`, but on CUDA it returns at once, or once the last tile of samples is under way.

        Work that uses the frame waits for it on the GPU.
        """
        layouts, progress = self._lay_out(), callback(progress) if progress else None
        if not out:
            return Frame(self.settings, self._format, layouts, self._raw.launch(self._wanted, progress))
        given = {name: self._target(name, array) for name, array in out.items()}
        direct = {name: array for name, array in given.items() if array.place == self._place}
        wanted = [(name, size, direct.get(name)) for name, size, _ in self._wanted]
        arrays = self._raw.launch(wanted, progress)
        for name in given.keys() - direct.keys():
            arrays[layouts[name].position].download(given[name])
        return Frame(self.settings, self._format, layouts, arrays)

    def resume(self, checkpoint: Source) -> Frame:
        """Takes up a `checkpoint` or its file, from any backend, and returns its frame on the host.

        Set everything as it was first: a checkpoint of another world, camera, seed or pixel version is
        refused, though `bitray.open_checkpoint` shows any. Later frames add to it.
        """
        layouts = self._lay_out()
        frame = Frame(
            self.settings, self._format, layouts, self._raw.resume(self._wanted, read_checkpoint(checkpoint))
        )
        self._raw.sync()
        return frame

    def sync(self) -> None:
        """Waits for the last launch, and raises `FaultError` once for any bad input that the device met."""
        self._raw.sync()

    def __repr__(self) -> str:
        now = self.settings
        return f"<bitray.Renderer of {now.cameras} x {now.width}x{now.height} on {self.device.info.backend}>"

    def _step(self, out: Mapping[str, Any] | None = None) -> Frame:
        """A training loop's frame. Only the report of a bad value is worth waiting for a GPU."""
        is_flagged = self._place != HOST and "diverged" in self.settings.outputs
        return self.launch(out=out) if is_flagged else self.render(out=out)

    def _refresh(self) -> None:
        self.settings = self._raw.settings()
        self._layouts: dict[str, Layout] = {}

    def _lay_out(self) -> dict[str, Layout]:
        """The next frame's outputs, which are worked out once after each change."""
        if not self._layouts:
            self._layouts, self._wanted = lay_out(self._raw, self._format)
        return self._layouts

    def _target(self, output: str, array: Any) -> _native.Array:
        name, layout, place = f"out[{output!r}]", self._layouts.get(output), _arrays.place_of(array)
        if layout is None:
            raise InputError(f"{name} is not among the frame's outputs, {list(self._layouts)}")
        self._check_place(name, place)
        if (shape := tuple(getattr(array, "shape", ()))) != layout.shape:
            raise InputError(f"{name} has the shape {shape}, but must be {layout.shape}")
        if hasattr(array, "block_until_ready"):
            raise InputError(f"{name} is a JAX array, which must never change; use jax.dlpack.from_dlpack")
        stream = None if place == HOST else self.cuda_stream
        return _arrays.borrow(name, array, layout.dtype, stream, writable=True)


def _choose_device(scene: Scene | SceneHandle, backend: Backend | Options | Device) -> Device:
    if not isinstance(scene, SceneHandle):
        return backend if isinstance(backend, Device) else open_device(backend)
    if backend not in ("auto", scene.device.info.backend, scene.device):
        raise InputError(f"the scene was loaded on {scene.device}, but the backend is {backend!r}")
    return scene.device
