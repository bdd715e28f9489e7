"""What is worked out on a Newton model's own device, so that its state never visits the host."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import warp as wp


@wp.kernel(enable_backward=False)  # type: ignore[untyped-decorator]
def _place(
    items: wp.array2d[wp.int32],
    item_body: wp.array[wp.int32],
    item_transform: wp.array[wp.transform],
    body_q: wp.array[wp.transform],
    particle_q: wp.array[wp.vec3],
    positions: wp.array2d[wp.vec3],
    rotations: wp.array2d[wp.quat],
) -> None:
    world, slot = wp.tid()
    item, pose = items[world, slot], wp.transform_identity()
    if item >= item_body.shape[0]:
        pose = wp.transform(particle_q[item - item_body.shape[0]], wp.quat_identity())
    elif item >= 0:
        pose = item_transform[item]
        if item_body[item] >= 0:
            pose = body_q[item_body[item]] * pose
    positions[world, slot] = wp.transform_get_translation(pose)
    rotations[world, slot] = wp.transform_get_rotation(pose)


@wp.kernel(enable_backward=False)  # type: ignore[untyped-decorator]
def _compare(now: wp.array[wp.int32], before: wp.array[wp.int32], differs: wp.array[wp.int32]) -> None:
    word = wp.tid()
    if now[word] != before[word]:
        before[word] = now[word]
        differs[0] = 1


class Followers:
    """Shapes or cameras in the slots of each world. An index beyond them is a particle's, and -1 is none."""

    def __init__(self, items: npt.NDArray[Any], device: Any) -> None:
        self._items = wp.array(items, wp.int32, device=device)
        self._poses = [wp.empty(items.shape, dtype, device=device) for dtype in (wp.vec3, wp.quat)]

    def poses(self, bodies: Any, transforms: Any, state: Any) -> tuple[Any, Any]:
        """Their positions, and their quaternions with the scalar part last."""
        inputs = [self._items, bodies, transforms, state.body_q, state.particle_q]
        wp.launch(_place, self._items.shape, inputs, self._poses, device=self._items.device)
        return self._poses[0], self._poses[1]


class Rows:
    """Some rows of an array, which are gathered anew at each call."""

    def __init__(self, indices: npt.NDArray[Any], dtype: Any, device: Any) -> None:
        self._indices = wp.array(indices, wp.int32, device=device)
        self._rows = wp.empty(len(indices), dtype, device=device)

    def of(self, array: Any) -> Any:
        if self._rows.size:
            wp.copy(self._rows, array[self._indices])
        return self._rows


class Watch:
    """Tells whether arrays have changed since they were last seen."""

    def __init__(self, arrays: Sequence[Any], device: Any) -> None:
        self._seen = [wp.clone(words) for words in _words(arrays)]
        self._differs = wp.zeros(1, wp.int32, device=device)

    def has_changed(self, arrays: Sequence[Any]) -> bool:
        self._differs.zero_()
        for now, before in zip(_words(arrays), self._seen, strict=True):
            wp.launch(_compare, len(before), [now, before, self._differs], device=self._differs.device)
        return bool(np.any(self._differs.numpy()))


def _words(arrays: Sequence[Any]) -> list[Any]:
    filled = (array for array in arrays if array is not None and array.size)
    return [
        wp.array(ptr=it.ptr, dtype=wp.int32, shape=it.size * it.strides[-1] // 4, device=it.device)
        for it in filled
    ]
