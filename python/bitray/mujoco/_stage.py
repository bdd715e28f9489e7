"""The parts of a model's worlds: which objects they stand for, how they look, and what poses them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from .. import poses
from .._arrays import HOST, ArrayLike, check_shape, floats, place_of, shape_of
from .._bodies import Order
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
        self.visuals, self.deformed = Visuals(model), Deformed(model, labels, ignore)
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
        self._groups = {kind: self._group(tables[kind][:, ids]) for kind, ids in self.ids.items() if len(ids)}
        if self.deformed.ids:
            self._groups["deformed"] = self._group(self.deformed.read(fields, self.visuals.meshes, [rest])[0])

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
        """Shapes the tendons, skins and flexes: of each world, or of all alike."""
        if "deformed" in self._groups:
            table, positions, rotations = self.deformed.read(self._fields, self.visuals.meshes, worlds)
            self._groups["deformed"].show(table)
            self._send()
            repeats = self._fields.count // len(table)
            self._gather("deformed", positions.repeat(repeats, 0), rotations.repeat(repeats, 0), None)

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

    def _group(self, table: Array) -> Group:
        return Group(self.visuals, table, [self._labels.names[label] for label in table[0]["label"].tolist()])

    def _send(self) -> None:
        self._parts.send()
        keys = [self._frozen_looks["mesh"].tolist(), *(group.mesh_keys for group in self._groups.values())]
        self.visuals.meshes.keep(set().union(*keys))


def checked_order(kind: str, xpos: ArrayLike, xmat: ArrayLike, worlds: int, count: int) -> Order | None:
    """The order of quaternions, or `None` for matrices."""
    batch = check_shape(f"{kind}_xpos", shape_of(f"{kind}_xpos", xpos), (count, 3))
    if math.prod(batch) != worlds:
        raise InputError(f"{kind}_xpos has the batch shape {batch}, but there are {worlds} worlds")
    shape = shape_of(f"{kind}_xmat", xmat)
    check_shape(f"{kind}_xmat", shape, (count, 9), (count, 3, 3), (count, 4))
    return "wxyz" if shape[-1] == 4 else None


def _anchors(model: mujoco.MjModel) -> Array:
    """A number that bodies share if they move together. Mocap bodies may count as welded to the world."""
    return np.asarray(np.where(model.body_weldid != 0, model.body_weldid, model.body_rootid))
