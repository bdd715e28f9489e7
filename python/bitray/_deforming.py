"""The part of a renderer that gives meshes another shape in each world."""

import operator
from typing import TypeAlias

from . import _arrays
from ._arrays import HOST, ArrayLike, Shape, check_shape
from ._base import Moments
from ._deformation import Posture
from ._errors import InputError
from ._guard import guarded_methods
from ._native import Placement
from ._overlays import Overlays

#: One placement; or a slot, or a range of slots, in every overlay; or with `None`, all placements.
Parts: TypeAlias = Placement | int | range | None
#: The same for the native module, with the ends of a range.
Chosen: TypeAlias = Placement | tuple[int, int] | None
Pair: TypeAlias = tuple[ArrayLike, ArrayLike]


@guarded_methods
class Deforming(Overlays):
    """Each method serves the `parts` that have its kind of `Part.deformation`, overlay by overlay.

    Values are in the frame of a part's mesh, and may be on the renderer's GPU. `open` gives them at shutter
    open, for blur, and `previous` in the previous frame, for flow.
    """

    def set_vertices(
        self,
        positions: ArrayLike,
        parts: Parts = None,
        *,
        normals: ArrayLike | None = None,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets (..., 3) positions of the vertices, or of a `Shell`'s points. Normals follow, unless given."""
        if _arrays.place_of(positions) == HOST:
            positions = _arrays.coordinates("positions", positions)
        moments = self._moments("positions", positions, open, previous, _check_vectors)
        if normals is None:
            return self._raw.set_vertices(_chosen(parts), moments)
        given = self._moments("normals", normals, None, None, _check_vectors)
        self._raw.set_vertices_with_normals(_chosen(parts), (moments, given))

    def set_heights(
        self,
        heights: ArrayLike,
        parts: Parts = None,
        *,
        open: ArrayLike | None = None,
        previous: ArrayLike | None = None,
    ) -> None:
        """Sets the Z of each vertex, such as (worlds, rows, columns) for a `Mesh.grid`."""
        self._raw.set_heights(_chosen(parts), self._moments("heights", heights, open, previous, _any_shape))

    def set_rigs(
        self,
        bones: ArrayLike = (),
        morph_weights: ArrayLike = (),
        parts: Parts = None,
        *,
        open: Pair | None = None,
        previous: Pair | None = None,
    ) -> None:
        """Sets the (..., 3, 4) transforms of a `Rig`'s bones, and the weights of its morph targets."""
        self._raw.set_rigs(_chosen(parts), self._rigs((bones, morph_weights), open, previous))

    def set_posture(
        self,
        posture: Posture,
        placement: Placement | None = None,
        *,
        open: Posture | None = None,
        previous: Posture | None = None,
    ) -> None:
        """Poses placements of an `Animation.asset`: their parts' transforms, and their rigs."""
        others = [None if each is None else each.transforms for each in (open, previous)]
        transforms = self._poses(posture.transforms, others[0], others[1], self._check_parts)
        earlier = (None if each is None else (each.bones, each.morph_weights) for each in (open, previous))
        rigs = self._rigs((posture.bones, posture.morph_weights), *earlier)
        self._raw.set_posture(placement, (transforms, *rigs))

    def _rigs(self, close: Pair, open: Pair | None, previous: Pair | None) -> tuple[Moments, Moments]:
        return (
            self._poses(close[0], open and open[0], previous and previous[0], _check_bones),
            self._moments("morph_weights", close[1], open and open[1], previous and previous[1], _any_shape),
        )


def _chosen(parts: Parts) -> Chosen:
    if parts is None or isinstance(parts, Placement):
        return parts
    slots = parts if isinstance(parts, range) else range(operator.index(parts), parts + 1)
    if slots.step != 1 or slots.start < 0:
        raise InputError(f"parts is {parts!r}, but slots start at 0, and a range of them has a step of 1")
    return slots.start, slots.stop


def _check_vectors(name: str, shape: Shape) -> None:
    check_shape(name, shape, (3,))


def _check_bones(name: str, shape: Shape) -> None:
    check_shape(name, shape, (3, 4), (12,))


def _any_shape(name: str, shape: Shape) -> None:
    """Only the number of values counts."""
