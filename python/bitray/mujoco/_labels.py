"""The values of the `semantic` output, and MuJoCo's own segmentation."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import mujoco
import numpy as np
import numpy.typing as npt

from .._arrays import ArrayLike, integers, on_host
from .._errors import InputError
from .._guard import guarded_methods
from .._scene import Instance
from .._tensor import Tensor

#: The kinds of object that are drawn, in the order of their labels.
KINDS = "geom", "site", "tendon", "skin", "flex"


@guarded_methods
class Labels:
    """Geoms have their ids. Sites, tendons, skins and flexes follow, and then a room and distractors."""

    def __init__(self, model: mujoco.MjModel) -> None:
        #: The name of each label.
        self.names: dict[int, str] = {}
        #: The first label of each kind of object, such as `site`.
        self.first: dict[str, int] = {}
        objects: list[tuple[int, int]] = []
        for kind in KINDS:
            self.first[kind], object_type = len(objects), getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
            for index in range(getattr(model, f"n{kind}")):
                owner = model.body(model.geom_bodyid[index]).name if kind == "geom" else kind
                self.names[len(objects)] = mujoco.mj_id2name(model, object_type, index) or f"{owner}/{index}"
                objects.append((index, int(object_type)))
        self._objects = np.array([*objects, (-1, -1)], np.int32)
        #: One more than the greatest label.
        self.count = len(objects)

    def segmentation(self, semantic: ArrayLike) -> npt.NDArray[np.int32]:
        """MuJoCo's (..., 2) ids and object types for a `semantic` output, or -1 outside the model."""
        labels = on_host("semantic", semantic.numpy() if isinstance(semantic, Tensor) else semantic)
        labels = integers("semantic", labels.view(np.uint32) if labels.dtype == np.int32 else labels)
        objects: npt.NDArray[np.int32] = self._objects[np.minimum(labels, len(self._objects) - 1)]
        return objects

    def label(self, object_id: int, object_type: int) -> int:
        """The label of one of those pairs, by which `names` has its name."""
        (labels,) = np.nonzero((self._objects[:-1] == (object_id, int(object_type))).all(axis=1))
        if not len(labels):
            raise InputError(f"nothing that is drawn has the id {object_id} and the type {object_type}")
        return int(labels[0])

    def relabelled(self, instances: Iterable[Instance], names: Mapping[int, str]) -> list[Instance]:
        """Other instances, with their classes moved past all labels so far."""
        moved = [replace(each, semantic=self.count + each.semantic) for each in instances]
        self.names |= {each.semantic: each.name for each in moved}
        self.names |= {self.count + label: name for label, name in names.items()}
        self.count = max(self.names, default=-1) + 1
        return moved
