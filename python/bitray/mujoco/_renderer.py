"""A stand-in for `mujoco.Renderer`, which draws an `MjvScene`."""

from types import TracebackType
from typing import Any

import mujoco
import numpy as np
import numpy.typing as npt

from .. import _renderer
from .._errors import InputError, MisuseError, UnavailableError, UnsupportedError
from .._guard import guarded_methods
from .._scene import Scene
from .._sensors import Lens
from ..cameras import from_intrinsics
from . import _drawn
from ._cameras import camera_ids
from ._fields import Array
from ._lights import light_of
from ._parts import Group, Parts
from ._surroundings import Surroundings, options_of
from ._table import keep_first_mirror
from ._unwrap import at_rest, data_of, model_of
from ._visuals import Visuals

_FLAGS = {
    name.removeprefix("mjRND_").lower(): int(flag) for name, flag in mujoco.mjtRndFlag.__members__.items()
}
_UNSUPPORTED_FLAGS = "wireframe", "additive", "depth", "segment"


@guarded_methods
class Renderer:
    """Has the methods of `mujoco.Renderer`, and needs no OpenGL. For batches, see `Worlds`.

    `font_scale` is accepted, though no text is drawn. `backend` is as for `bitray.Renderer`.
    """

    def __init__(
        self,
        model: Any,
        height: int = 240,
        width: int = 320,
        max_geom: int = 10000,
        font_scale: object = None,
        *,
        backend: Any = "auto",
    ) -> None:
        self.model = model = model_of(model)
        self.height, self.width = height, width
        #: What `render` draws. As in MuJoCo, you may add geoms to it, and change its flags.
        self.scene = mujoco.MjvScene(model, maxgeom=max_geom)
        self._geoms, self._backend, self._output = self.scene.geoms, backend, "rgb"
        self._visuals: Visuals | None = Visuals(model)
        self._surroundings = Surroundings(self._visuals.textures)
        self._build(self._visuals, _drawn.placeholder())

    def enable_depth_rendering(self) -> None:
        """Has `render` return float32 (H, W) depths. A miss has the far plane's."""
        self._output = "depth"

    def disable_depth_rendering(self) -> None:
        """Has it return colour again."""
        self._output = "rgb" if self._output == "depth" else self._output

    def enable_segmentation_rendering(self) -> None:
        """Has `render` return int32 (H, W, 2) ids and object types. A miss has -1."""
        self._output = "instance"

    def disable_segmentation_rendering(self) -> None:
        """Has it return colour again."""
        self._output = "rgb" if self._output == "instance" else self._output

    def update_scene(self, data: Any, camera: Any = -1, scene_option: mujoco.MjvOption | None = None) -> None:
        """Takes up a state, as a camera sees it: a name, an id, an `MjvCamera`, or -1 for the free one."""
        if not isinstance(camera, mujoco.MjvCamera):
            camera = self._camera(camera)
        options, everything = scene_option or mujoco.MjvOption(), int(mujoco.mjtCatBit.mjCAT_ALL)
        mujoco.mjv_updateScene(self.model, data_of(data), options, None, camera, everything, self.scene)

    def render(self, *, out: npt.NDArray[Any] | None = None) -> npt.NDArray[Any]:
        """Renders the scene: by default as uint8 (H, W, 3) colour. `out` takes the pixels if it is given."""
        if self._visuals is None:
            raise UnavailableError("render cannot be called after close")
        flags = {
            name for name, flag in _FLAGS.items() if flag < len(self.scene.flags) and self.scene.flags[flag]
        }
        if unsupported := flags.intersection(_UNSUPPORTED_FLAGS):
            raise UnsupportedError(f"bitray cannot draw the flag mjRND_{unsupported.pop().upper()}")
        eye, geoms = mujoco.mjv_averageCamera(*self.scene.camera), self._geoms[: self.scene.ngeom]
        if eye.frustum_near <= 0:
            raise MisuseError("there is no scene yet; call update_scene first")
        table, positions, rotations = _drawn.read_geoms(self._visuals, self.scene, geoms, eye, self.height)
        table["reflectance"] *= "reflection" in flags
        keep_first_mirror(table)
        self._show(self._visuals, table, positions, rotations, "cull_face" not in flags)
        self._aim(eye)
        if self._output == "rgb":
            self._light(flags)
        self._renderer.set_outputs([self._output])
        pixels = self._converted(self._renderer.render()[self._output].numpy()[0], geoms, eye)
        if out is None:
            return pixels
        if out.shape != pixels.shape:
            raise InputError(f"out has the shape {out.shape}, but must be {pixels.shape}")
        np.copyto(out, pixels, casting="unsafe")
        return out

    def close(self) -> None:
        """Frees what it holds on its device."""
        if self._visuals is not None:
            self._visuals = None
            del self._renderer, self._parts, self._group

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _camera(self, name: str | int) -> mujoco.MjvCamera:
        camera = mujoco.MjvCamera()
        if name == -1:
            mujoco.mjv_defaultFreeCamera(self.model, camera)
        else:
            camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, camera_ids(self.model, name)[0]
        return camera

    def _build(self, visuals: Visuals, table: Array, two_sided: bool = False) -> None:
        """Makes a renderer with a part for each of a table's columns."""
        self._group, self._table = Group(visuals, table, [""] * table.size, {}), table
        self._renderer = _renderer.Renderer(
            Scene(),
            width=self.width,
            height=self.height,
            outputs=["rgb", "depth", "instance"],
            fidelity="phong",
            two_sided=two_sided,
            anti_aliasing=2 if self.model.vis.quality.offsamples > 1 else 1,
            overlays=1,
            slots_per_overlay=table.size,
            backend=self._backend,
        )
        self._parts, self._lens = Parts([self._renderer], [self._group]), Lens()
        self._options: object = None

    def _show(
        self, visuals: Visuals, table: Array, positions: Array, rotations: Array, two_sided: bool
    ) -> None:
        if table.size > len(self._group) or two_sided != self._renderer.settings.two_sided:
            self._build(visuals, table, two_sided)
        spare = self._table[:, table.size :].copy()
        spare["is_shown"] = False
        self._group.show(np.concatenate([table, spare], axis=1))
        self._parts.send()
        visuals.meshes.keep(self._group.mesh_keys)
        self._renderer.gather_part_poses(positions, rotations, np.arange(len(self._group)) % table.size)

    def _aim(self, eye: mujoco.MjvGLCamera) -> None:
        tall = eye.frustum_top - eye.frustum_bottom
        wide = 2 * eye.frustum_width or tall * self.width / self.height
        across, down = self.width / wide, self.height / tall
        k = [
            [across * eye.frustum_near, 0, (wide / 2 - eye.frustum_center) * across - 0.5],
            [0, down * eye.frustum_near, eye.frustum_top * down - 0.5],
            [0, 0, 1],
        ]
        lens = Lens.orthographic(wide, tall) if eye.orthographic else Lens()
        if lens != self._lens:
            self._renderer.set_lens(lens)
            self._lens = lens
        pose = _drawn.pose_of(eye)
        self._renderer.set_cameras(
            from_intrinsics(pose, k, width=self.width, height=self.height, convention="opengl")
        )
        self._renderer.set_clip(eye.frustum_near, eye.frustum_far)

    def _light(self, flags: set[str]) -> None:
        lights = [light for light in self.scene.lights[: self.scene.nlight] if not light.headlight]
        table = _drawn.read_lights(lights)
        table["castshadow"] *= "shadow" in flags
        self._renderer.set_lights(
            [
                light_of(self.model, row, light.pos, light.dir)
                for row, light in zip(table, lights, strict=True)
            ]
        )
        if (options := (options_of(self.model), flags, not lights)) != self._options:
            ignore = {"skybox", "haze"} - flags
            self._renderer.set_scene(
                self._surroundings.scene(at_rest(self.model), table, ignore, "fog" in flags)
            )
            self._options = options

    def _converted(self, pixels: Array, geoms: Any, eye: mujoco.MjvGLCamera) -> Array:
        if self._output == "rgb":
            return pixels[..., :3].copy()
        if self._output == "depth":
            return np.minimum(pixels, np.float32(eye.frustum_far))
        objects = [(geom.objid, geom.objtype) if geom.segid >= 0 else (-1, -1) for geom in geoms]
        return np.array([*objects, (-1, -1)], np.int32)[np.minimum(pixels, len(objects))]
