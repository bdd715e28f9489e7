"""A batch of a Newton model's worlds."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import warp as wp

from .. import poses
from .._device import Options
from .._errors import InputError, UnsupportedError
from .._guard import guarded_methods
from .._look import Light
from .._native import Placement
from .._renderer import Renderer
from .._scene import Asset, Part, Scene
from . import _cameras
from ._cameras import by_world
from ._kernels import Followers, Rows, Watch
from ._visuals import Array, Looks, Meshes, cloth, host, loose_particles

#: The model's arrays that decide how its worlds look.
_LOOKS = (
    *("shape_type", "shape_scale", "shape_color", "shape_opacity", "shape_flags", "particle_radius"),
    *("tri_color", "tri_opacity"),
    *("camera_focal_length", "camera_aperture", "camera_aperture_offset", "camera_pixel_aspect_ratio"),
)


@guarded_methods
class Worlds:
    """Renders each of a model's worlds: its visible shapes, cloths, soft bodies and loose particles.

    Rows of a frame go world by world, and within each camera by camera.

    Args:
        model: A `newton.Model`. Edits to its shapes' transforms, sizes, colours and flags are taken up.
        cameras: Patterns for the labels of the model's cameras to render; by default all.
        free_cameras: In their place, a number of cameras for each world, which you place with
            `renderer.set_cameras`.
        room: A scene to set the model in. By default there is Newton's default light, and a black sky.
        textures: Whether meshes show their textures.
        **settings: As for `Renderer`. `backend` defaults to the model's device, and `near` and `far` to the
            cameras' widest clipping range.
    """

    def __init__(
        self,
        model: Any,
        *,
        cameras: str | list[str] = "*",
        free_cameras: int = 0,
        room: Scene | None = None,
        textures: bool = True,
        **settings: Any,
    ) -> None:
        if model.deformable_visual_mesh_count or (host(model.body_variant) >= 0).any():
            raise UnsupportedError("bitray cannot draw Newton's deformable visual meshes or shape variants")
        self.model, self.count, self._meshes = model, max(model.world_count, 1), Meshes(textures)
        self._room, device = room or _daylight(model.up_axis), model.device
        self._cameras = None if free_cameras else _cameras.chosen(model, cameras, self.count)
        each = free_cameras if self._cameras is None else self._cameras.shape[1]

        owners = np.append(host(model.shape_world), host(model.particle_world))
        is_still = (host(model.shape_world) < 0) & (host(model.shape_body) < 0)
        self._still = np.flatnonzero(is_still)
        rows = by_world(owners, np.flatnonzero(np.append(~is_still, loose_particles(model))), self.count)
        slots = max(*map(len, rows), 1)
        self._items = np.array([np.pad(row, (0, slots - len(row)), constant_values=-1) for row in rows])

        defaults: dict[str, Any] = {
            "backend": Options("cuda", device=device.ordinal) if device.is_cuda else "cpu"
        }
        if self._cameras is not None:
            defaults |= _cameras.clip(model, self._cameras)
        #: What renders. Overlay i holds world i.
        self.renderer = Renderer(
            self._room,
            cameras=self.count * each,
            overlays=self.count,
            slots_per_overlay=slots + bool(model.tri_count),
            **{**defaults, **settings},
        )
        self.renderer.set_overlays(np.arange(self.count).repeat(each)[:, None])
        self.renderer.spawn(range(self.count), Asset([Part() for _ in range(slots)]))
        self._parts = Followers(self._items, device)
        self._eyes = None if self._cameras is None else Followers(self._cameras, device)
        self._still_transforms = Rows(self._still, wp.transform, device)
        self._watch, self._is_stale = Watch(self._watched(), device), False
        self._cloths: list[Placement] = []
        #: The cameras in their own frames, and the aspect for which they were made.
        self._mounted: tuple[float, Array] | None = None
        self._restyle()

    def update(self, state: Any) -> None:
        """Poses the worlds as in a `newton.State`, and takes up edits to the model."""
        model, renderer = self.model, self.renderer
        if (state.body_count, state.particle_count) != (model.body_count, model.particle_count):
            raise InputError("the state has other numbers of bodies and particles than the model")
        self._is_stale |= self._watch.has_changed(self._watched())
        if self._is_stale:
            self._restyle()
        renderer.gather_part_poses(
            *self._parts.poses(model.shape_body, model.shape_transform, state), order="xyzw"
        )
        if self._cloths:
            renderer.set_vertices(self._cloth_points.of(state.particle_q))
        if self._eyes is not None and self._cameras is not None:
            aspect = renderer.settings.width / renderer.settings.height
            if self._mounted is None or self._mounted[0] != aspect:
                self._mounted = aspect, _cameras.mounted(model, self._cameras, aspect)
            eyes = self._eyes.poses(model.camera_body, model.camera_transform, state)
            renderer.gather_cameras(*eyes, self._mounted[1], np.arange(self._cameras.shape[1]), order="xyzw")

    def render(self, state: Any) -> dict[str, Any]:
        """Renders the worlds as `update` poses them, and returns the outputs by name as Warp's arrays."""
        self.update(state)
        return {name: wp.from_dlpack(tensor) for name, tensor in self.renderer._step().items()}

    def _watched(self) -> list[Any]:
        still = self._still_transforms.of(self.model.shape_transform)
        return [still, *(getattr(self.model, name) for name in _LOOKS)]

    def _restyle(self) -> None:
        renderer, looks = self.renderer, Looks(self.model, self._meshes)
        still = self._still[looks.is_shown[self._still]]
        frames = host(self.model.shape_transform, 7)[still]
        placed = zip(still, poses.from_quaternion(frames[:, :3], frames[:, 3:], order="xyzw"), strict=True)
        instances = [*self._room.instances, *(looks.instance(row, pose) for row, pose in placed)]
        renderer.set_scene(replace(self._room, instances=instances))
        # Each of the next calls serves every placement, so the cloths come after them.
        for placement in self._cloths:
            renderer.despawn(placement)
        self._cloths = []
        if looks.visuals:
            renderer.define_part_geometries(looks.visuals)
            renderer.set_part_geometries(
                np.where(looks.is_shown[self._items] & (self._items >= 0), looks.visual[self._items], -1)
            )
            renderer.set_part_sizes(looks.sizes[self._items])
            renderer.set_part_colors(looks.colors[self._items])
        self._spawn_cloths()
        shapes = np.where(self._items < self.model.shape_count, self._items, -1)
        shapes = np.pad(shapes, ((0, 0), (0, bool(self.model.tri_count))), constant_values=-1)
        #: The index of the shape that each `instance` id stands for, or -1. Its last entry is for a miss.
        self.shapes: Array = np.concatenate(
            [[-1] * len(self._room.instances), still, shapes.ravel(), [-1]]
        ).astype(np.int32)
        self._mounted, self._is_stale = None, False

    def _spawn_cloths(self) -> None:
        model, assets, points = self.model, {}, []
        triangles, rest = host(model.tri_indices, 3), host(model.particle_q, 3)
        looks = np.column_stack([host(model.tri_color, 3), host(model.tri_opacity)])
        owners = host(model.particle_world)[triangles[:, 0]]
        for world, own in enumerate(by_world(owners, np.flatnonzero(looks[:, 3] > 0), self.count)):
            if not len(own):
                continue
            used, local = np.unique(triangles[own], return_inverse=True)
            if (key := (local.tobytes(), looks[own].tobytes())) not in assets:
                part = cloth(local.reshape(-1, 3), looks[own], rest[used])
                assets[key] = self.renderer.device.load_asset(Asset([part]))
            self._cloths.append(self.renderer.spawn(world, assets[key]))
            points += used.tolist()
        self._cloth_points = Rows(np.array(points, np.int32), wp.vec3, model.device)


def _daylight(up_axis: int) -> Scene:
    """Newton's default light, which shines down along a diagonal, and its mean ambient light."""
    direction = {0: (-1, 1, 1), 1: (-1, -1, -1), 2: (-1, 1, -1)}[int(up_axis)]
    sun = Light("directional", [math.pi] * 3, direction=direction)
    return Scene(lights=[sun], ambient=(0.125, 0.125, 0.14))
