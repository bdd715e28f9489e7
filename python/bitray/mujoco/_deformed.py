"""Tendons, skins and flexes, whose shapes MuJoCo's own `mjv_updateScene` works out."""

from collections.abc import Collection, Iterator, Sequence

import mujoco
import numpy as np

from .._errors import UnsupportedError
from . import _meshes
from ._fields import Array, Fields
from ._labels import Labels
from ._table import CAPSULE, FLEX, SKIN, appearances

#: Each kind, with its plural and its type of geom.
KINDS = {"tendon": ("tendons", CAPSULE), "skin": ("skins", SKIN), "flex": ("flexes", FLEX)}
_KINDS_BY_TYPE = {int(getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")): kind for kind in KINDS}
#: The groups that MuJoCo shows of anything but geoms.
VISIBLE_GROUPS = (0, 1, 2)
#: Room in MuJoCo's scene for what plugins draw.
_SPARE_GEOMS = 256


class Deformed:
    """A part for each skin and each flex, and for each segment that a tendon can have."""

    def __init__(self, model: mujoco.MjModel, labels: Labels, ignore: Collection[str]) -> None:
        self._model, self._labels = model, labels
        #: For each kind that shows, the id of the object that each part belongs to.
        self.ids: dict[str, Array] = {}
        for kind, (plural, _) in KINDS.items():
            counts = np.isin(np.maximum(getattr(model, f"{kind}_group"), 0), VISIBLE_GROUPS).astype(int)
            counts *= _most_segments(model) if kind == "tendon" else 1
            if plural not in ignore and counts.any():
                self.ids[kind] = np.repeat(np.arange(len(counts)), counts)
        owners = [(kind, index) for kind, ids in self.ids.items() for index in ids.tolist()]
        self._first_parts = {owner: part for part, owner in reversed(list(enumerate(owners)))}
        self._owners = owners
        room = int(_most_segments(model).sum()) + model.nskin + model.nflex + _SPARE_GEOMS
        self._scene = mujoco.MjvScene(model, maxgeom=room)
        self._geom_views = self._scene.geoms
        self._options, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        self._options.geomgroup = self._options.sitegroup = np.zeros_like(self._options.geomgroup)
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False

    def read(
        self, fields: Fields, meshes: _meshes.Meshes, worlds: Sequence[mujoco.MjData]
    ) -> tuple[Array, Array, Array]:
        """Their table, and their positions and rotations."""
        tables, count = [], max(len(worlds), fields.worlds("mat", *KINDS))
        for kind, ids in self.ids.items():
            looks = appearances(fields, kind, ids, self._labels.first[kind])
            looks["type"], looks["reflectance"] = KINDS[kind][1], 0
            tables.append(np.broadcast_to(looks, (count, len(ids))))
        table = np.concatenate(tables, axis=1)
        is_drawn, positions = np.zeros(table.shape, bool), np.zeros((*table.shape, 3), np.float32)
        rotations = np.tile(np.eye(3, dtype=np.float32), (*table.shape, 1, 1))
        sizes, keys = table["size"], table["mesh"]
        keys[table["type"] != CAPSULE] = meshes.add(_meshes.soup((), uvs=()))
        for world, data in enumerate(list(worlds) * (count // len(worlds))):
            for part, kind, geom in self._geoms(data):
                is_drawn[world, part] = True
                if kind == "tendon":
                    sizes[world, part], positions[world, part], rotations[world, part] = (
                        geom.size,
                        geom.pos,
                        geom.mat,
                    )
                else:
                    mesh_of = _meshes.skin if kind == "skin" else _meshes.flex
                    keys[world, part] = meshes.add(mesh_of(self._model, self._scene, geom.objid))
        table["is_shown"] &= is_drawn
        return table, positions, rotations

    def has_decorations(self, data: mujoco.MjData) -> bool:
        """Whether MuJoCo draws anything else, as a plugin may."""
        return self._model.nplugin > 0 and any(
            geom.objtype not in _KINDS_BY_TYPE for geom in self._drawn(data)
        )

    def _drawn(self, data: mujoco.MjData) -> Sequence[mujoco.MjvGeom]:
        everything = int(mujoco.mjtCatBit.mjCAT_ALL)
        mujoco.mjv_updateScene(self._model, data, self._options, None, self._camera, everything, self._scene)
        return list(self._geom_views[: self._scene.ngeom])

    def _geoms(self, data: mujoco.MjData) -> Iterator[tuple[int, str, mujoco.MjvGeom]]:
        """Each geom that MuJoCo draws for them, with its part and its kind."""
        free_parts = dict(self._first_parts)
        for geom in self._drawn(data):
            owner = _KINDS_BY_TYPE.get(geom.objtype, ""), geom.objid
            if (part := free_parts.get(owner)) is None:
                continue
            if self._owners[part : part + 1] != [owner]:
                raise UnsupportedError(f"{owner[0]} {owner[1]} has more segments than were foreseen")
            free_parts[owner] += 1
            yield part, owner[0], geom


def _most_segments(model: mujoco.MjModel) -> Array:
    """MuJoCo slices each arc around a geom, and a tendon that hangs slack between two sites."""
    is_spatial = model.wrap_type[model.tendon_adr] != int(mujoco.mjtWrap.mjWRAP_JOINT)
    is_arc = np.isin(
        model.wrap_type, [int(mujoco.mjtWrap.mjWRAP_SPHERE), int(mujoco.mjtWrap.mjWRAP_CYLINDER)]
    )
    arcs_before = np.append(0, is_arc.cumsum())
    curves = arcs_before[model.tendon_adr + model.tendon_num] - arcs_before[model.tendon_adr]
    curves += (model.tendon_num == 2) & (model.tendon_limited.astype(bool) | (model.tendon_stiffness > 0))
    return np.asarray(is_spatial * (model.tendon_num - 1 + curves * (model.vis.quality.numslices + 1)))
