"""A model's cameras in their own frames, and their lenses."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import mujoco
import numpy as np

from .. import poses
from .._arrays import Floats
from .._errors import InputError
from .._sensors import Lens
from .._settings import resolve
from ..cameras import from_fov, from_intrinsics
from ._fields import Array, Fields, finite, require

#: Values of `mjtProjection`. Older releases lack the second.
_ORTHOGRAPHIC, _FISHEYE = 1, 2


def camera_ids(model: mujoco.MjModel, cameras: str | int | Sequence[str | int] | None) -> list[int]:
    if isinstance(cameras, str | int | np.integer):
        cameras = [cameras]
    try:
        return [model.cam(camera).id for camera in (range(model.ncam) if cameras is None else cameras)]
    except (IndexError, KeyError) as error:
        raise InputError(f"cameras: {error.args[0]}") from error


def by_size(
    model: mujoco.MjModel,
    cameras: str | int | Sequence[str | int] | None,
    free_cameras: int,
    sizes: Mapping[str | int, tuple[int, int]] | Literal["model"] | None,
    settings: Mapping[str, Any],
) -> dict[tuple[int, int], list[int]]:
    """The ids of the chosen cameras, by the size of their images. Free cameras have no ids."""
    default = settings.get("width", resolve({}).width), settings.get("height", resolve({}).height)
    if free_cameras:
        if cameras not in (None, [], ()) or sizes is not None:
            raise InputError("give either cameras or free_cameras")
        return {default: []}
    if not (ids := camera_ids(model, cameras)):
        raise InputError("there is no camera to render; add one to the model, or ask for free_cameras")
    if sizes == "model":
        # A camera that names no resolution has one pixel.
        own = {
            camera: model.cam_resolution[camera] for camera in ids if model.cam_resolution[camera].max() > 1
        }
    else:
        own = dict(zip(camera_ids(model, list(sizes or ())), dict(sizes or ()).values(), strict=True))
    if unused := own.keys() - set(ids):
        raise InputError(f"sizes has camera {min(unused)}, which is not among the cameras")
    groups: dict[tuple[int, int], list[int]] = {}
    for camera in ids:
        width, height = own.get(camera, default)
        groups.setdefault((operator.index(width), operator.index(height)), []).append(camera)
    return groups


def mounted(fields: Fields, ids: list[int], width: int, height: int) -> Floats:
    """(worlds, cameras, 12), with one world where they all have the same."""
    fovy, size = finite(fields, "cam_fovy"), np.array([width, height])
    fovy, projection = np.broadcast_arrays(fovy, fields["cam_projection"])
    is_parallel = projection == _ORTHOGRAPHIC
    is_valid = ((fovy > 0) & ((fovy < 180) | is_parallel)) | ~np.isin(np.arange(fovy.shape[1]), ids)
    require("cam_fovy", fovy, is_valid, "above 0, and as an angle below 180")
    half_height = from_fov(poses.identity(), np.where(is_parallel, 90, fovy)[:, ids]).view(np.ndarray)[
        ..., 5:6
    ]
    sensor, intrinsic = finite(fields, "cam_sensorsize")[:, ids], finite(fields, "cam_intrinsic")[:, ids]
    has_sensor = sensor.all(axis=-1, keepdims=True)
    to_pixels = size / np.where(has_sensor, sensor, 1)
    focal = np.where(has_sensor, intrinsic[..., :2] * to_pixels, height / 2 / half_height)
    k = np.zeros((*focal.shape[:2], 3, 3), np.float32)
    k[..., [0, 1], [0, 1]], k[..., 2, 2] = focal, 1
    k[..., :2, 2] = (size - 1) / 2 - has_sensor * intrinsic[..., 2:] * to_pixels
    return from_intrinsics(poses.identity(), k, width=width, height=height, convention="opengl")


def lenses(fields: Fields, ids: list[int], aspect: float) -> Iterator[tuple[Lens, Array]]:
    """Each distinct lens, and a (worlds, cameras) mask of those that have it."""
    rows = np.zeros((fields.worlds("cam"), len(ids), 10))
    rows[..., 0] = fields["cam_projection"][:, ids]
    rows[..., 1] = fields["cam_fovy"][:, ids] * (rows[..., 0] == _ORTHOGRAPHIC)
    if (distortion := fields.get("cam_distortion", None)) is not None:
        rows[..., 2:] = distortion[:, ids]
    distinct, which = np.unique(rows.reshape(-1, 10), axis=0, return_inverse=True)
    for index, (projection, height, *coefficients) in enumerate(distinct.tolist()):
        if projection == _ORTHOGRAPHIC:
            lens = Lens.orthographic(height * aspect, height)
        elif projection == _FISHEYE:
            lens = Lens.fisheye(coefficients[:4], 360)
        else:
            lens = Lens.opencv(coefficients) if any(coefficients) else Lens()
        yield lens, np.broadcast_to(which.reshape(rows.shape[:2]) == index, (fields.count, len(ids)))
