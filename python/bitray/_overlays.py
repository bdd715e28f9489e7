"""The part of a renderer that moves things."""

import operator
from collections import Counter
from collections.abc import Iterable
from typing import Any, overload

import numpy as np

from . import _arrays
from ._arrays import HOST, ArrayLike, Shape, check_shape
from ._base import Base, Moments, ShapeCheck
from ._device import AssetHandle
from ._errors import InputError
from ._guard import guarded_methods
from ._native import Placement
from ._scene import Asset, Instance
from ._settings import IdLayout


@guarded_methods
class Overlays(Base):
    """Each `set_` method here poses one `placement` or, by default, all in the order of `placements()`.

    `open` gives the values at shutter open, for blur, and `previous` those of the previous frame, for flow.
    """

    def __init__(self) -> None:
        self._assets: dict[Placement, AssetHandle] = {}
        #: The lengths that a table's rows may have, by what they count; known until a placement changes.
        self._row_lengths: dict[str, set[int]] = {}

    @overload
    def spawn(self, overlay: int, asset: Asset | Instance | AssetHandle) -> Placement: ...
    @overload
    def spawn(self, overlay: Iterable[int], asset: Asset | Instance | AssetHandle) -> list[Placement]: ...
    def spawn(
        self, overlay: int | Iterable[int], asset: Asset | Instance | AssetHandle
    ) -> Placement | list[Placement]:
        """Places an asset at the origin, in the first free slots of an overlay, or of each of several.

        Those are indices or a mask.
        """
        handle = self.device.load_asset(asset)
        if isinstance(overlay, bool | np.bool_):
            raise InputError("overlay is a bool, but must be an index, indices, or a mask of all overlays")
        if not isinstance(overlay, Iterable) or getattr(overlay, "ndim", 1) == 0:
            return self._remember(self._raw.spawn(operator.index(overlay), handle._raw), handle)  # type: ignore[arg-type]
        listed: Any = overlay if hasattr(overlay, "dtype") else list(overlay)
        overlays = _arrays.indices("overlay", listed, self.settings.overlays)
        placements: list[Placement] = []
        try:
            placements.extend(self.spawn(each, handle) for each in overlays)
        except BaseException:
            for placement in placements:
                self.despawn(placement)
            raise
        return placements

    def despawn(self, placement: Placement) -> None:
        """Removes a placement."""
        self._raw.despawn(placement)
        self._forget(placement)

    def replace(self, placement: Placement, asset: Asset | Instance | AssetHandle) -> Placement:
        """Swaps a placement's asset, keeping its base and scale, and returns the new placement."""
        handle = self.device.load_asset(asset)
        replacement = self._raw.replace(placement, handle._raw)
        self._forget(placement)
        return self._remember(replacement, handle)

    def placements(self) -> list[Placement]:
        """Every placement, by overlay and then by slot."""
        return self._raw.placements()

    def set_overlays(self, overlays: ArrayLike, cameras: ArrayLike | None = None) -> None:
        """Chooses the overlays that these cameras (by default all) see.

        A flat list applies to each of the cameras, and a 2D array has a row for each. Until the first call,
        camera i sees overlay i if there is one for each, and every camera sees an only overlay.
        """
        chosen, table = self._cameras(cameras), _arrays.integers("overlays", overlays)
        seen = _arrays.in_range("overlays", table, self.settings.overlays)
        if table.ndim < 2:
            return self._raw.set_overlays(chosen, seen)
        if table.shape[:-1] != (len(chosen),):
            raise InputError(f"overlays has the shape {table.shape}, but there are {len(chosen)} cameras")
        for camera, row in zip(chosen, table.tolist(), strict=True):
            self._raw.set_overlays([camera], row)

    def set_excluded(
        self, parts: Placement | Iterable[Placement | tuple[Placement, int]], cameras: ArrayLike | None = None
    ) -> None:
        """Takes parts, such as the robot that carries a camera, out of its images, shadows and queries.

        Each is a whole placement, or a placement and the index of one part. They replace an earlier list.
        """
        listed = [parts] if isinstance(parts, Placement) else parts
        pairs = [(each, None) if isinstance(each, Placement) else (each[0], each[1]) for each in listed]
        self._raw.set_excluded(self._cameras(cameras), pairs)

    def ids(self, camera: int = 0) -> IdLayout:
        """How a camera's `instance` ids are laid out."""
        return IdLayout(self._raw.scene_instances(camera), self.settings.slots_per_overlay)

    def set_base(
        self,
        poses: ArrayLike,
        placement: Placement | None = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets the rigid (..., 3, 4) pose of each base, from which the parts follow by their joints."""
        self._raw.set_base(placement, self._poses(poses, open, previous, _check_poses))

    def set_scale(
        self,
        scales: ArrayLike,
        placement: Placement | None = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets the (..., 3) scale along the axes of each base, or of each part that is posed directly."""
        self._raw.set_scale(placement, self._moments("scales", scales, open, previous, _check_scales))

    def set_joints(
        self,
        coordinates: ArrayLike,
        placement: Placement | None = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets (placements, joints) coordinates in radians or metres, in the order of the parts."""
        moments = self._moments("coordinates", coordinates, open, previous, self._check_joints)
        self._raw.set_joints(placement, moments)

    def set_part_poses(
        self,
        poses: ArrayLike,
        placement: Placement | None = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets (placements, parts, 3, 4) rigid world poses, which stand in for bases and joints."""
        self._raw.set_part_poses(placement, self._poses(poses, open, previous, self._check_parts))

    def set_part_transforms(
        self,
        transforms: ArrayLike,
        placement: Placement | None = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Like `set_part_poses`, with transforms that may also scale and shear."""
        self._raw.set_part_transforms(placement, self._poses(transforms, open, previous, self._check_parts))

    def set_sample_poses(self, poses: ArrayLike, placement: Placement | None = None) -> None:
        """Sets (blur, placements, parts, 3, 4) world poses for the blur samples. Call it after the others."""
        self._raw.set_sample_poses(placement, self._poses(poses, None, None, self._check_parts))

    def _poses(
        self, close: ArrayLike, open: ArrayLike | None, previous: ArrayLike | None, check: ShapeCheck
    ) -> Moments:
        if open is not None:
            open = _trimmed("open", open)
        if previous is not None:
            previous = _trimmed("previous", previous)
        return self._moments("poses", _trimmed("poses", close), open, previous, check)

    def _check_joints(self, name: str, shape: Shape) -> None:
        self._check_rows(name, shape, "joint")

    def _check_parts(self, name: str, shape: Shape) -> None:
        self._check_rows(name, _check_poses(name, shape), "part")

    def _check_rows(self, name: str, batch: Shape, what: str) -> None:
        """Catches a transposed table, which has the right number of elements."""
        if len(batch) < 2:
            return
        if what not in self._row_lengths:
            counts = {each: getattr(asset, f"{what}_count") for each, asset in self._assets.items()}
            totals: Counter[int] = Counter()
            for placement, count in counts.items():
                totals[placement.overlay] += count
            self._row_lengths[what] = {*counts.values(), *totals.values(), totals.total()} - {0}
        if (lengths := self._row_lengths[what]) and batch[-1] and batch[-1] not in lengths:
            raise InputError(
                f"{name} has rows of {batch[-1]}, but each placement has {min(lengths)} {what}s; "
                "a row is for one placement or one overlay"
            )

    def _remember(self, placement: Placement, asset: AssetHandle) -> Placement:
        self._assets[placement] = asset
        self._row_lengths.clear()
        return placement

    def _forget(self, placement: Placement) -> None:
        del self._assets[placement]
        self._row_lengths.clear()


def _trimmed(name: str, poses: ArrayLike) -> ArrayLike:
    """Poses without the last row of any 4 x 4 matrices on the host, and checked for precision."""
    is_float32 = getattr(poses, "shape", ())[-2:] == (3, 4) and getattr(poses, "itemsize", 4) == 4
    is_plain = is_float32 or _arrays.place_of(poses) != HOST
    return poses if is_plain else _arrays.poses(name, poses)


def _check_poses(name: str, shape: Shape) -> Shape:
    return check_shape(name, shape, (3, 4), (12,))


def _check_scales(name: str, shape: Shape) -> None:
    check_shape(name, shape, (3,))
