"""The parts of a model's worlds: which objects they stand for, how they look, and what poses them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from .. import poses
from .._arrays import HOST, ArrayLike, check_shape, floats, place_of, shape_of
from .._bodies import Order
from .._deformation import Deformation
from .._errors import InputError
from .._renderer import Renderer
from .._scene import Asset, Instance
from ._deformed import VISIBLE_GROUPS, Deformed
from ._fields import Array, Fields
from ._labels import Labels
from ._model import frames_of, moves
from ._parts import Group, Parts
from ._table import PLANE, keep_first_mirror, solids
from ._visuals import Visuals


class Stage:
    """Geoms, sites, and what deforms each make a group of parts."""

    def __init__(
        self,
        fields: Fields,
        rest: mujoco.MjData,
        labels: Labels,
        groups: Collection[int],
        ignore: Collection[str],
        freezes: bool,
    ) -> None:
        self._fields, self._labels, self._rest, self._ignore = fields, labels, rest, ignore
        model = self._model = fields.model
        self.visuals = Visuals(model)
        self.deformed = Deformed(rest, self.visuals, labels, ignore)
        self._shown_groups = {"geom": groups, "site": () if "sites" in ignore else VISIBLE_GROUPS}
        #: The geoms and the sites that are parts.
        self.ids = {
            kind: np.flatnonzero(np.isin(np.clip(getattr(model, f"{kind}_group"), 0, 5), list(shown)))
            for kind, shown in self._shown_groups.items()
        }
        if "planes" in ignore:
            self.ids["geom"] = self.ids["geom"][model.geom_type[self.ids["geom"]] != PLANE]
        is_frozen = freezes & ~moves(model)[model.geom_bodyid[self.ids["geom"]]]
        self._frozen, self.ids["geom"] = self.ids["geom"][is_frozen], self.ids["geom"][~is_frozen]
        tables = self._tables()
        self._frozen_looks = tables["geom"][0, self._frozen]
        self._groups = {
            kind: self._group(tables[kind][:, ids], {}) for kind, ids in self.ids.items() if len(ids)
        }
        if self.deformed.ids:
            self._groups["deformed"] = self._group(self.deformed.table(fields), self.deformed.deformations)

    @property
    def slots(self) -> int:
        return sum(map(len, self._groups.values()))

    @property
    def geom_asset(self) -> Asset:
        return self._groups["geom"].asset if "geom" in self._groups else Asset()

    def frozen_instances(self) -> list[Instance]:
        placed = zip(self._frozen_looks, frames_of(self._rest, "geom", self._frozen), strict=True)
        return [
            replace(self.visuals.instance(cell), transform=pose, name=self._labels.names[cell["label"]])
            for cell, pose in placed
            if cell["is_shown"]
        ]

    def spawn(self, renderers: Sequence[Renderer]) -> None:
        self._renderers, self._parts = renderers, Parts(renderers, list(self._groups.values()))
        self._bodies = {
            kind: self._parts.bodies(group, self.ids.get(kind, np.arange(len(group))))
            for kind, group in self._groups.items()
        }

    def restyle(self) -> None:
        """Takes up the fields as they now are."""
        tables = self._tables()
        if (tables["geom"][:, self._frozen] != self._frozen_looks).any():
            raise InputError("a geom that is welded to the world has changed, which freeze_welded rules out")
        for kind, ids in self.ids.items():
            is_missing = np.asarray(tables[kind]["is_shown"].any(axis=0))
            is_missing[[*ids, *(self._frozen if kind == "geom" else ())]] = False
            if is_missing.any():
                raise InputError(
                    f"{kind} {is_missing.argmax()} was in a hidden group when these worlds were made; "
                    "leave it in a visible one, and hide it by its alpha"
                )
        for kind in self._groups.keys() & tables.keys():
            self._groups[kind].show(tables[kind][:, self.ids[kind]])
        if "deformed" in self._groups:
            self._groups["deformed"].show(self.deformed.table(self._fields))
        self._send()

    def pose(self, kind: str, xpos: ArrayLike, xmat: ArrayLike) -> None:
        """Poses the geoms or the sites."""
        order = checked_order(kind, xpos, xmat, self._fields.count, getattr(self._model, f"n{kind}"))
        self._gather(kind, xpos, xmat, order)

    def pose_sites_by_geoms(self, geom_xpos: ArrayLike, geom_xmat: ArrayLike) -> None:
        """Each site that moves follows a geom that it is welded to."""
        model, sites = self._model, self.ids["site"]
        sites = sites[moves(model)[model.site_bodyid[sites]]]
        if not len(sites):
            return
        is_welded = _anchors(model)[model.site_bodyid[sites], None] == _anchors(model)[model.geom_bodyid]
        if place_of(geom_xpos) != HOST or place_of(geom_xmat) != HOST or not is_welded.any(axis=1).all():
            raise InputError(
                "the model shows sites that move; give site_xpos and site_xmat, or ignore=['sites']"
            )
        geoms, count = is_welded.argmax(axis=1), self._fields.count
        positions = floats("geom_xpos", geom_xpos).reshape(count, model.ngeom, 3)[:, geoms]
        turns = floats("geom_xmat", geom_xmat).reshape(count, model.ngeom, -1)[:, geoms]
        if turns.shape[-1] == 4:
            leaders = poses.from_quaternion(positions, turns, order="wxyz")
        else:
            leaders = poses.from_rotation(positions, turns.reshape(count, -1, 3, 3))
        placed = np.repeat(frames_of(self._rest, "site", np.arange(model.nsite))[None], count, axis=0)
        offsets = poses.compose(poses.inverse(frames_of(self._rest, "geom", geoms)), placed[0, sites])
        placed[:, sites] = poses.compose(leaders, offsets)
        self._gather("site", placed[..., 3], placed[..., :3], None)

    def deform(self, worlds: Sequence[mujoco.MjData]) -> None:
        """Shapes what only MuJoCo's own scene can: in each world, or in all alike."""
        if not self.deformed.read_kinds:
            return
        shapes, group = self.deformed.read(worlds), self._groups["deformed"]
        repeats = self._fields.count // len(worlds)
        if "tendon" in self.deformed.ids:
            group.show(self.deformed.table(self._fields))
            self._send()
            self._gather(
                "deformed", shapes.positions.repeat(repeats, 0), shapes.rotations.repeat(repeats, 0), None
            )
        for part, vertices in shapes.vertices.items():
            positions, normals = vertices.repeat(repeats, 1)
            for renderer in self._renderers:
                renderer.set_vertices(positions, self._parts.first_slot(group) + part, normals=normals)

    def shape_flexes(self, flexvert_xpos: ArrayLike) -> None:
        """Shapes the smooth cloths and soft bodies."""
        _check_batch("flexvert_xpos", flexvert_xpos, self._fields.count, self._model.nflexvert)
        for part in self.deformed.shells:
            for renderer in self._renderers:
                renderer.set_vertices(flexvert_xpos, self._parts.first_slot(self._groups["deformed"]) + part)

    def _gather(self, kind: str, positions: ArrayLike, rotations: ArrayLike, order: Order | None) -> None:
        for renderer in self._renderers if kind in self._groups else ():
            renderer.gather_part_poses(positions, rotations, self._bodies[kind], order=order)

    def _tables(self) -> dict[str, Array]:
        """Those of all geoms, and of all sites."""
        tables = {}
        for kind, shown in self._shown_groups.items():
            ids = np.arange(getattr(self._model, f"n{kind}"))
            table = tables[kind] = solids(self._fields, kind, ids, self._labels.first[kind], shown)
            table["is_shown"] &= (table["type"] != PLANE) | ("planes" not in self._ignore)
            table["reflectance"] *= kind == "geom" and "reflections" not in self._ignore
            keep_first_mirror(table)
            self.visuals.meshes.add_height_fields(self._fields, table)
        return tables

    def _group(self, table: Array, deformations: Mapping[int, Deformation]) -> Group:
        names = [self._labels.names[label] for label in table[0]["label"].tolist()]
        return Group(self.visuals, table, names, deformations)

    def _send(self) -> None:
        self._parts.send()
        keys = [self._frozen_looks["mesh"].tolist(), *(group.mesh_keys for group in self._groups.values())]
        self.visuals.meshes.keep(set().union(*keys))


def checked_order(kind: str, xpos: ArrayLike, xmat: ArrayLike, worlds: int, count: int) -> Order | None:
    """The order of quaternions, or `None` for matrices."""
    _check_batch(f"{kind}_xpos", xpos, worlds, count)
    shape = shape_of(f"{kind}_xmat", xmat)
    check_shape(f"{kind}_xmat", shape, (count, 9), (count, 3, 3), (count, 4))
    return "wxyz" if shape[-1] == 4 else None


def _check_batch(name: str, positions: ArrayLike, worlds: int, count: int) -> None:
    batch = check_shape(name, shape_of(name, positions), (count, 3))
    if math.prod(batch) != worlds:
        raise InputError(f"{name} has the batch shape {batch}, but there are {worlds} worlds")


def _anchors(model: mujoco.MjModel) -> Array:
    """A number that bodies share if they move together. Mocap bodies may count as welded to the world."""
    return np.asarray(np.where(model.body_weldid != 0, model.body_weldid, model.body_rootid))
