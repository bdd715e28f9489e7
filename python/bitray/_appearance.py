"""The part of a renderer that randomises how each camera's world looks, with nothing rebuilt."""

from collections.abc import Sequence

from ._arrays import ArrayLike, Shape, check_shape, integers
from ._base import Base, Moments
from ._device import SceneHandle
from ._errors import InputError
from ._guard import guarded_methods
from ._look import Material
from ._scene import Scene
from .variations import Group


@guarded_methods
class Appearance(Base):
    """`bitray.variations` makes the rows that these methods take."""

    def set_atmospheres(self, rows: ArrayLike) -> None:
        """Sets (cameras, 8) changes to ambient light, background and exposure."""
        self._raw.set_atmospheres(self._rows(rows, (8,))[0])

    def set_light_changes(self, rows: ArrayLike) -> None:
        """Sets (cameras, L, 9) changes to the first L lights."""
        moments, (_, lights, _) = self._rows(rows, (-1, 9))
        self._raw.set_light_changes(lights, moments)

    def define_looks(self, groups: Sequence[Group], palette: Sequence[Material] = ()) -> None:
        """Says once which things share a look, and which opaque materials a look can choose."""
        subjects = [
            [
                integers(name, getattr(group, name)).ravel().tolist()
                for name in ("instances", "slots", "classes")
            ]
            for group in groups
        ]
        self._raw.define_looks(subjects, palette)

    def set_looks(self, rows: ArrayLike) -> None:
        """Sets (cameras, groups, 7) looks."""
        self._raw.set_looks(self._rows(rows, (-1, 7))[0])

    def set_environment(self, scene: Scene | SceneHandle | None, cameras: ArrayLike | None = None) -> None:
        """Lights cameras' worlds with another scene's lights and background, or again with their own."""
        self._raw.set_environment(
            self._cameras(cameras), None if scene is None else self.device.load(scene)._raw
        )

    def _rows(self, rows: ArrayLike, each: Shape) -> tuple[Moments, Shape]:
        """The rows and their shape, which must be `each` for each camera; -1 is any length."""
        shapes: list[Shape] = []
        moments = self._moments("rows", rows, None, None, lambda _, shape: shapes.append(shape))
        batch = check_shape("rows", shapes[0], each[-1:])
        if len(batch) != len(each) or batch[0] != self.settings.cameras:
            wanted = str((self.settings.cameras, *each)).replace("-1", "n")
            raise InputError(f"rows has the shape {shapes[0]}, but must be {wanted}")
        return moments, shapes[0]
