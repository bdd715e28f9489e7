"""The part of a renderer that takes poses straight from a simulator's arrays."""

from typing import Literal, TypeAlias

import numpy as np

from . import _arrays
from ._arrays import HOST, ArrayLike, Shape, check_shape, integers
from ._aspect import as_rows
from ._base import Moments
from ._cameras import Cameras
from ._errors import InputError
from ._guard import guarded_methods

#: Where a quaternion's scalar part is: first, as in MuJoCo, or last, as in Warp, PyBullet and ROS.
Order: TypeAlias = Literal["wxyz", "xyzw"]
#: Positions and rotations.
Pair: TypeAlias = tuple[ArrayLike, ArrayLike]


@guarded_methods
class Bodies(Cameras):
    """`positions` are (worlds, bodies, 3). `rotations` are matrices, as (..., 3, 3) or (..., 9), or else
    (..., 4) quaternions in an `order`. Both may be on the renderer's GPU.

    `open` and `previous` are pairs of the two, at shutter open and in the previous frame.
    """

    def gather_part_poses(
        self,
        positions: ArrayLike,
        rotations: ArrayLike,
        bodies: ArrayLike | None = None,
        *,
        order: Order | None = None,
        open: Pair | None = None,
        previous: Pair | None = None,
    ) -> None:
        """Like `set_part_poses` in all overlays. The part in slot i follows body `bodies[i]`, or body i.

        A placement that lies beyond `bodies`, or whose indices are -1, stays as it is.
        """
        arrays, batch = self._body_arrays((positions, rotations), open, previous, order)
        indices = np.arange(batch[-1] if batch else 1) if bodies is None else bodies
        self._raw.gather_part_poses(*arrays, order, integers("bodies", indices, "int32").tobytes())

    def gather_cameras(
        self,
        positions: ArrayLike,
        rotations: ArrayLike,
        cameras: ArrayLike,
        bodies: ArrayLike | None = None,
        *,
        order: Order | None = None,
        open: Pair | None = None,
        previous: Pair | None = None,
    ) -> None:
        """Like `set_cameras`, world by world. Each has these (n, 12) `cameras`, fixed to its bodies.

        Camera i is in the frame of body `bodies[i]`, or of body i. To differ by world, give `bodies`, and
        (worlds, n, 12) cameras.
        """
        mounted = self._fit(as_rows("cameras", cameras))
        indices = integers("bodies", np.arange(len(mounted)) if bodies is None else bodies)
        if len(mounted) not in (indices.size, self.settings.cameras):
            raise InputError(f"bodies has {indices.size} indices, but there are {len(mounted)} cameras")
        arrays, _ = self._body_arrays((positions, rotations), open, previous, order)
        self._raw.gather_cameras(*arrays, order, indices.tobytes(), mounted.tobytes())
        self._fitted = None

    def _body_arrays(
        self, close: Pair, open: Pair | None, previous: Pair | None, order: Order | None
    ) -> tuple[tuple[Moments, Moments], Shape]:
        """The positions and the rotations, and their batch shape."""
        batches: set[Shape] = set()

        def check_positions(name: str, shape: Shape) -> None:
            batches.add(check_shape(name, shape, (3,)))

        def check_rotations(name: str, shape: Shape) -> None:
            if shape[-1:] == (4,) and order is None:
                raise InputError(f"{name} holds quaternions; say order='wxyz' or order='xyzw'")
            batches.add(check_shape(name, shape, *([(4,)] if order else [(3, 3), (9,)])))

        def part(pair: Pair | None, index: int) -> ArrayLike | None:
            return None if pair is None else pair[index]

        points = (
            _arrays.coordinates("positions", close[0]) if _arrays.place_of(close[0]) == HOST else close[0]
        )
        positions = self._moments("positions", points, part(open, 0), part(previous, 0), check_positions)
        rotations = self._moments("rotations", close[1], part(open, 1), part(previous, 1), check_rotations)
        if len(batches) > 1:
            raise InputError(f"positions and rotations must have the same batch shape, but have {batches}")
        return (positions, rotations), batches.pop()
