"""Tendons, skins and flexes, whose shapes MuJoCo's own `mjv_updateScene` works out."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from .._deformation import Deformation, Shell
from .._errors import InputError, UnsupportedError
from .._mesh import Mesh
from . import _flexes, _meshes
from ._fields import Array, Fields
from ._labels import Labels
from ._table import CAPSULE, FLEX, SKIN, appearances
from ._visuals import Visuals

#: Each kind, with its plural and its type of geom.
KINDS = {"tendon": ("tendons", CAPSULE), "skin": ("skins", SKIN), "flex": ("flexes", FLEX)}
_KINDS_BY_TYPE = {int(getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")): kind for kind in KINDS}
#: The groups that MuJoCo shows of anything but geoms.
VISIBLE_GROUPS = (0, 1, 2)
#: Room in MuJoCo's scene for what plugins draw.
_SPARE_GEOMS = 256


class Shapes(NamedTuple):
    """What MuJoCo draws in some worlds. Each array has them as its first axis."""

    positions: Array
    rotations: Array
    #: The positions and the normals of the vertices, by part.
    vertices: dict[int, Array]


class Deformed:
    """A part for each skin, each material of a flex, and each segment that a tendon can have."""

    def __init__(
        self, rest: mujoco.MjData, visuals: Visuals, labels: Labels, ignore: Collection[str]
    ) -> None:
        model = self._model = visuals.model
        self._labels = labels
        #: For each kind that shows, the id of the object that each part belongs to.
        self.ids: dict[str, Array] = {}
        self._flex_rows = [_flexes.leading_rows(model, index) for index in range(model.nflex)]
        self._slices = [np.unique(leaders) for _, leaders in self._flex_rows]
        most = {"tendon": _most_segments(model), "flex": np.array([len(it) for it in self._slices], int)}
        for kind, (plural, _) in KINDS.items():
            counts = np.isin(np.maximum(getattr(model, f"{kind}_group"), 0), VISIBLE_GROUPS).astype(int)
            counts *= most.get(kind, 1)
            if plural not in ignore and counts.any():
                self.ids[kind] = np.repeat(np.arange(len(counts)), counts)
        owners = self._owners = [(kind, index) for kind, ids in self.ids.items() for index in ids.tolist()]
        self._first_parts = {owner: part for part, owner in reversed(list(enumerate(owners)))}
        room = int(most["tendon"].sum() + most["flex"].sum()) + model.nskin + _SPARE_GEOMS
        self._scene = mujoco.MjvScene(model, maxgeom=room)
        self._geom_views = self._scene.geoms
        self._options, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        self._options.geomgroup = self._options.sitegroup = np.zeros_like(self._options.geomgroup)
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False

        drawn = self._drawn(rest)
        self._sliced_faces = {
            self._first_parts["flex", geom.objid] + geom.dataid: _flexes.faces_of(geom)
            for geom in drawn
            if geom.type == FLEX and geom.dataid >= 0 and "flex" in self.ids
        }
        #: Whether MuJoCo draws anything else, as a plugin may.
        self.has_decorations = any(geom.objtype not in _KINDS_BY_TYPE for geom in drawn)
        self.has_decorations &= model.nplugin > 0
        self.deformations: dict[int, Deformation] = {}
        self._mesh_keys = np.full(len(owners), -1)
        for part, (kind, index) in enumerate(owners):
            is_whole = kind == "flex" and len(self._slices[index]) == 1
            if is_whole and model.flex_dim[index] > 1 and not model.flex_flatskin[index]:
                mesh, self.deformations[part] = _flexes.shell(model, self._scene, index)
            elif is_whole or kind == "skin" or part in self._sliced_faces:
                mesh, self.deformations[part] = self._mesh(part), "vertices"
            else:
                continue
            self._mesh_keys[part] = visuals.meshes.add(mesh)
        #: The parts that follow `flexvert_xpos`.
        self.shells = [part for part, it in self.deformations.items() if isinstance(it, Shell)]
        others = (kind for part, (kind, _) in enumerate(owners) if part not in self.shells)
        #: The kinds of the others, which `read` shapes.
        self.read_kinds = list(dict.fromkeys(KINDS[kind][0] for kind in others))
        self.read([rest])

    def table(self, fields: Fields) -> Array:
        """Their table, with tendons as they were last read."""
        tables, count = [], max(len(self._sizes), fields.worlds("mat", *KINDS))
        for kind, ids in self.ids.items():
            rows = self._checked_slices(fields) if kind == "flex" else None
            looks = appearances(fields, kind, ids, self._labels.first[kind], rows)
            looks["type"], looks["reflectance"] = KINDS[kind][1], 0
            tables.append(np.broadcast_to(looks, (count, len(ids))))
        table = np.concatenate(tables, axis=1)
        table["size"], table["mesh"] = self._sizes, self._mesh_keys
        table["is_shown"] &= self._is_drawn
        return table

    def read(self, worlds: Sequence[mujoco.MjData]) -> Shapes:
        batch = len(worlds), len(self._owners)
        self._sizes, self._is_drawn = np.ones((*batch, 3)), np.tile(self._mesh_keys >= 0, (len(worlds), 1))
        positions, rotations = np.zeros((*batch, 3)), np.tile(np.eye(3), (*batch, 1, 1))
        meshes: dict[int, list[Mesh]] = {part: [] for part in self.deformations.keys() - self.shells}
        for world, data in enumerate(worlds):
            for part, geom in self._tendon_segments(self._drawn(data)):
                self._is_drawn[world, part], self._sizes[world, part] = True, geom.size
                positions[world, part], rotations[world, part] = geom.pos, geom.mat
            for part, of_part in meshes.items():
                of_part.append(self._mesh(part))
        vertices = {
            part: np.array([[mesh.positions for mesh in of_part], [mesh.normals for mesh in of_part]])
            for part, of_part in meshes.items()
        }
        return Shapes(positions, rotations, vertices)

    def _checked_slices(self, fields: Fields) -> Array:
        """The row of `flex_matid` for each part of a flex."""
        materials, shown = fields["flex_matid"], np.unique(self.ids["flex"]).tolist()
        for index in shown:
            (rows, leaders), (_, leaders_now) = (
                self._flex_rows[index],
                _flexes.leading_rows(self._model, index),
            )
            if (leaders != leaders_now).any() or (materials[:, rows] != materials[:, leaders]).any():
                raise InputError(
                    f"flex_matid must group the elements of flex {index} as when these worlds were made"
                )
        return np.concatenate([self._slices[index] for index in shown])

    def _drawn(self, data: mujoco.MjData) -> Sequence[mujoco.MjvGeom]:
        everything = int(mujoco.mjtCatBit.mjCAT_ALL)
        mujoco.mjv_updateScene(self._model, data, self._options, None, self._camera, everything, self._scene)
        return list(self._geom_views[: self._scene.ngeom])

    def _mesh(self, part: int) -> Mesh:
        """A skin's or a flex's, as it was last drawn."""
        kind, index = self._owners[part]
        if kind == "skin":
            return _meshes.skin(self._model, self._scene, index)
        return _flexes.flex(self._model, self._scene, index, self._sliced_faces.get(part))

    def _tendon_segments(self, geoms: Sequence[mujoco.MjvGeom]) -> Iterator[tuple[int, mujoco.MjvGeom]]:
        """Those among the geoms, each with its part."""
        free_parts = dict(self._first_parts)
        for geom in geoms:
            owner = _KINDS_BY_TYPE.get(geom.objtype, ""), geom.objid
            if owner[0] != "tendon" or (part := free_parts.get(owner)) is None:
                continue
            if self._owners[part : part + 1] != [owner]:
                raise UnsupportedError(f"tendon {geom.objid} has more segments than were foreseen")
            free_parts[owner] += 1
            yield part, geom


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
