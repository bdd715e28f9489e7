from collections.abc import Collection, Sequence
from typing import Any

import mujoco
import numpy as np

from .. import poses
from .._arrays import ArrayLike, Floats, check_shape, shape_of
from .._bodies import Order
from .._errors import InputError
from .._guard import guarded_methods
from .._renderer import Renderer
from .._settings import output_names, resolve
from ..cameras import from_fov, from_intrinsics
from ._model import VISIBLE_GROUPS, at_rest, convert


@guarded_methods
class Worlds:
    """Many copies of one model, each seen by the same cameras.

    Rows of a frame go world by world, and within each camera by camera. `semantic` holds geom ids.

    Args:
        model: The model.
        count: The number of worlds.
        cameras: The names or ids of the model's cameras to render; by default all. A number of cameras
            that you place yourself, with `renderer.set_cameras`, goes in `free_cameras` instead.
        free_cameras: See `cameras`.
        groups: The geom groups to show.
        **settings: As for `bitray.Renderer`. `near` defaults to MuJoCo's near plane.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        count: int,
        *,
        cameras: Sequence[str | int] | None = None,
        free_cameras: int = 0,
        groups: Collection[int] = VISIBLE_GROUPS,
        **settings: Any,
    ) -> None:
        #: The model's scene and moving parts.
        self.converted = convert(model, groups)
        self.model, self.count = model, count
        self._cameras = _camera_ids(model, cameras, free_cameras)
        self._mounted: dict[tuple[object, ...], Floats] = {}
        each, parts = free_cameras or len(self._cameras), len(self.converted.asset.parts)
        settings["outputs"] = output_names(settings.get("outputs", resolve({}).outputs))
        # Probes are not clipped.
        if not all(name.startswith("probe_") for name in settings["outputs"]):
            settings.setdefault("near", model.vis.map.znear * model.stat.extent)
        #: What renders. Overlay i holds world i.
        self.renderer = Renderer(
            self.converted.scene,
            cameras=count * each,
            overlays=count,
            slots_per_overlay=max(parts, 1),
            **settings,
        )
        self.renderer.set_overlays(np.arange(count).repeat(each)[:, None])
        if parts:
            self.renderer.spawn(range(count), self.converted.asset)
        self.update([at_rest(model)] * count)

    def update(self, data: Sequence[mujoco.MjData]) -> None:
        """Poses each world as its `MjData` has it. After `mj_step`, call `mj_forward` to be up to date."""
        names = "geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat"
        self.set_state(*(np.array([getattr(world, name) for world in data]) for name in names))

    def set_state(
        self,
        geom_xpos: ArrayLike,
        geom_xmat: ArrayLike,
        cam_xpos: ArrayLike | None = None,
        cam_xmat: ArrayLike | None = None,
    ) -> None:
        """Poses the geoms, and the cameras if given, from `MjData`'s arrays with a first axis of worlds.

        They may be float32 arrays on the renderer's GPU, and rotations may be MuJoCo's quaternions.
        """
        if (cam_xpos is None) != (cam_xmat is None):
            raise InputError("cam_xpos and cam_xmat must be given together")
        order = _checked_order("geom", geom_xpos, geom_xmat, self.model.ngeom)
        if len(self.converted.moving_geoms):
            self.renderer.gather_part_poses(geom_xpos, geom_xmat, self.converted.moving_geoms, order=order)
        if cam_xpos is not None and cam_xmat is not None and len(self._cameras):
            order = _checked_order("cam", cam_xpos, cam_xmat, self.model.ncam)
            self.renderer.gather_cameras(
                cam_xpos, cam_xmat, self._mounted_cameras(), self._cameras, order=order
            )

    def _mounted_cameras(self) -> Floats:
        """The chosen cameras in their own frames, as the model and the images now are."""
        model, width, height = self.model, self.renderer.settings.width, self.renderer.settings.height
        lenses = model.cam_fovy, model.cam_sensorsize, model.cam_intrinsic
        key = (width, height, *(each.tobytes() for each in lenses))
        if key not in self._mounted:
            k = [_calibration(model, camera, width, height) for camera in self._cameras]
            views = from_intrinsics(poses.identity(), k, width=width, height=height, convention="opengl")
            self._mounted = {key: views}
        return self._mounted[key]


def _checked_order(kind: str, xpos: ArrayLike, xmat: ArrayLike, count: int) -> Order | None:
    """The order of quaternions, or `None` for matrices."""
    check_shape(f"{kind}_xpos", shape_of(f"{kind}_xpos", xpos), (count, 3))
    shape = shape_of(f"{kind}_xmat", xmat)
    check_shape(f"{kind}_xmat", shape, (count, 9), (count, 3, 3), (count, 4))
    return "wxyz" if shape[-1] == 4 else None


def _camera_ids(model: mujoco.MjModel, cameras: Sequence[str | int] | None, free_cameras: int) -> Any:
    if free_cameras:
        if cameras:
            raise InputError("give either cameras or free_cameras")
        return np.zeros(0, np.intp)
    try:
        ids = [model.cam(camera).id for camera in (range(model.ncam) if cameras is None else cameras)]
    except (IndexError, KeyError) as error:
        raise InputError(f"cameras: {error.args[0]}") from error
    if not ids:
        raise InputError("there is no camera to render; add one to the model, or ask for free_cameras")
    if np.any(model.cam_projection[ids] != int(mujoco.mjtProjection.mjPROJ_PERSPECTIVE)):
        raise InputError("cameras has an orthographic one; choose the others by name")
    return np.array(ids)


def _calibration(model: mujoco.MjModel, camera: int, width: int, height: int) -> Floats:
    size, sensor = np.array([width, height]), model.cam_sensorsize[camera]
    if sensor.all():
        focal, offset = model.cam_intrinsic[camera].reshape(2, 2) / sensor * size
    else:
        half_height = from_fov(poses.identity(), model.cam_fovy[camera])[5]
        focal, offset = np.full(2, height / 2 / half_height), 0
    cx, cy = (size - 1) / 2 - offset
    return np.array([[focal[0], 0, cx], [0, focal[1], cy], [0, 0, 1]], np.float32)
