"""Keeps the parts of renderers' worlds in step with tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import linear
from .._deformation import Deformation
from .._renderer import Renderer
from .._scene import Asset, Instance, Part
from .._world_states import MAX_SIZE_FACTOR
from ._fields import Array
from ._table import PLANE, VISUAL
from ._visuals import THINNEST, Visuals

#: What a renderer is told about a part. The geometry and the material are indices among the variants.
_STATE = np.dtype(
    [("geometry", "i4"), ("material", "i4"), ("size", "f4", 3), ("color", "f4", 3), ("is_shown", "i4")]
)
_AS_SPAWNED = np.array((-1, -1, 1, -1, 1), _STATE)
_SETTERS = {
    "geometry": Renderer.set_part_geometries,
    "material": Renderer.set_part_materials,
    "size": Renderer.set_part_sizes,
    "color": Renderer.set_part_colors,
    "is_shown": Renderer.set_part_visibility,
}


class Group:
    """Parts that one array poses. Each world has a placement of their asset.

    A renderer can resize and recolour a part. Any other change takes a variant of its visual, of which a
    part that deforms takes the material alone.
    """

    def __init__(
        self, visuals: Visuals, table: Array, names: Sequence[str], deformations: Mapping[int, Deformation]
    ) -> None:
        self._visuals, self._own = visuals, table[0].copy()
        self._own["is_shown"] = True
        instances = [
            replace(visuals.instance(cell), name=name) for cell, name in zip(self._own, names, strict=True)
        ]
        self.asset = Asset(
            [Part(it, name=it.name, deformation=deformations.get(k)) for k, it in enumerate(instances)]
        )
        self._deforming = list(deformations)
        self.variants: dict[bytes, Instance] = {}
        self.show(table)

    def __len__(self) -> int:
        return len(self._own)

    def show(self, table: Array) -> None:
        own, wanted = self._own, table.copy()
        is_resizable = (table["type"] == own["type"]) & (table["mesh"] < 0)
        is_resizable &= ((table["size"] > THINNEST) == (own["size"] > THINNEST)).all(axis=-1)
        is_resizable &= ~(table["texuniform"] & (table["texid"] >= 0))
        wanted["size"] = np.where(is_resizable[..., None], own["size"], table["size"])
        is_paintable = table["emission"][..., None] <= 0
        wanted["rgba"][..., :3] = np.where(is_paintable, own["rgba"][:, :3], table["rgba"][..., :3])
        wanted["is_shown"] = True

        state = np.full(table.shape, _AS_SPAWNED)
        factors = np.maximum(table["size"], THINNEST) / np.maximum(wanted["size"], THINNEST)
        state["size"] = np.clip(factors, 1 / MAX_SIZE_FACTOR, MAX_SIZE_FACTOR)
        state["size"][table["type"] == PLANE, 2] = 1
        is_painted = (wanted["rgba"] != table["rgba"]).any(axis=-1)
        state["color"][is_painted] = linear(table["rgba"][is_painted, :3])
        has_extent = (table["size"] > 0).any(axis=-1) | (table["type"] == PLANE) | (table["mesh"] >= 0)
        state["is_shown"] = table["is_shown"] & has_extent

        differs = (_as_bytes(wanted) != _as_bytes(own)) & table["is_shown"]
        distinct, state["geometry"][differs] = np.unique(_as_bytes(wanted[differs]), return_inverse=True)
        state["material"][:, self._deforming] = state["geometry"][:, self._deforming]
        state["geometry"][:, self._deforming] = -1
        self.variants = {
            cell.tobytes(): self.variants.get(cell.tobytes()) or self._visuals.instance(cell)
            for cell in distinct.view(VISUAL)
        }
        self.state = state
        self.mesh_keys = {*own["mesh"].tolist(), *np.unique(table["mesh"]).tolist()}


class Parts:
    """Some groups, spawned in each world of some renderers."""

    def __init__(self, renderers: Sequence[Renderer], groups: Sequence[Group]) -> None:
        self._renderers, self._groups = renderers, groups
        self._placements = [
            [renderer.spawn(range(renderer.settings.overlays), group.asset) for group in groups]
            for renderer in renderers
        ]
        self._variants: list[Instance] = []
        self._state = np.full((1, sum(map(len, groups))), _AS_SPAWNED)
        self.send()

    def bodies(self, group: Group, bodies: Array) -> Array:
        """The indices with which a gather poses one group alone."""
        return np.concatenate([np.full(self.first_slot(group), -1), bodies]).astype(np.int32)

    def first_slot(self, group: Group) -> int:
        return sum(map(len, self._groups[: self._groups.index(group)]))

    def send(self) -> None:
        """Tells the renderers what has changed in the groups."""
        if not self._groups:
            return
        variants: list[Instance] = []
        worlds, states = max(len(group.state) for group in self._groups), []
        for group in self._groups:
            states.append(np.repeat(group.state, worlds // len(group.state), axis=0))
            for indices in states[-1]["geometry"], states[-1]["material"]:
                indices[indices >= 0] += len(variants)
            variants += group.variants.values()
        state, has_new_variants = np.concatenate(states, axis=1), variants and variants != self._variants
        changed = [name for name in _SETTERS if (state[name] != self._state[name]).any()]
        for renderer, placements in zip(self._renderers, self._placements, strict=True):
            if has_new_variants:
                renderer.define_part_geometries(variants)
            if (state["material"] >= 0).any() and (has_new_variants or "material" in changed):
                renderer.define_part_materials([variant.materials[0] for variant in variants])
            for name in changed:
                self._set(renderer, placements, _SETTERS[name], state[name])
        self._variants, self._state = variants, state

    def _set(
        self, renderer: Renderer, placements: Sequence[Sequence[Any]], setter: Any, values: Array
    ) -> None:
        values = np.broadcast_to(values, (renderer.settings.overlays, *values.shape[1:]))
        if renderer.settings.slots_per_overlay == values.shape[1]:
            setter(renderer, values.reshape(-1, *values.shape[2:]))
            return
        # A call for all placements would reach what else is spawned, too.
        ends = np.cumsum([len(group) for group in self._groups])[:-1]
        for of_group, rows in zip(placements, np.split(values, ends, axis=1), strict=True):
            for placement, row in zip(of_group, rows, strict=True):
                setter(renderer, row, placement)


def _as_bytes(table: Array) -> Array:
    return table.view(np.dtype((np.void, VISUAL.itemsize)))
