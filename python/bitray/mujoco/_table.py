"""What is drawn, as a table with a row for each world and a column for each part. It follows `mjvGeom`."""

from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np

from ._fields import Array, Fields, finite, require

PLANE, HFIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF, SKIN, FLEX = (
    int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}"))
    for name in "PLANE HFIELD SPHERE CAPSULE ELLIPSOID CYLINDER BOX MESH SDF SKIN FLEX".split()  # noqa: SIM905
)

_TERMS = {"emission": 0, "specular": 0.5, "shininess": 0.5, "reflectance": 0, "metallic": -1, "roughness": -1}

VISUAL = np.dtype(
    [
        # Its value in the `semantic` output.
        ("label", "i4"),
        ("type", "i4"),
        # Its key among the `Meshes`, or -1 for a primitive.
        ("mesh", "i4"),
        # Along each of its three axes.
        ("size", "f4", 3),
        ("rgba", "f4", 4),
        ("texid", "i4"),
        ("texrepeat", "f4", 2),
        *((name, "f4") for name in _TERMS),
        *((name, "?") for name in ("texuniform", "castshadow", "is_unlit", "is_shown")),
    ],
)

#: An object of any other colour overrides its material's.
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
#: MuJoCo blends whatever has less alpha than this.
OPAQUE = 0.995
_ROLES = [int(mujoco.mjtTextureRole.mjTEXROLE_RGB), int(mujoco.mjtTextureRole.mjTEXROLE_RGBA)]


def with_materials(fields: Fields, materials: Array) -> Array:
    """A table with all that follows from (worlds, parts) ids of materials."""
    model, table = fields.model, np.zeros(materials.shape, VISUAL)

    def picked(name: str, default: Any) -> Array:
        values = np.insert(finite(fields, f"mat_{name}"), model.nmat, default, axis=1)
        return np.asarray(values[np.arange(len(values))[:, None], np.maximum(materials, -1)])

    require("mat_texid", fields["mat_texid"], fields["mat_texid"] < model.ntex, f"below {model.ntex}")
    rgb, rgba = np.moveaxis(picked("texid", -1)[..., _ROLES], -1, 0)
    table["texid"] = np.maximum(np.where(rgb >= 0, rgb, rgba), -1) if fields.has_textures else -1
    for name, default in {**_TERMS, "rgba": 1, "texrepeat": 1, "texuniform": 0}.items():
        table[name] = picked(name, default)
    return table


def appearances(fields: Fields, kind: str, ids: Array, first_label: int, rows: Array | None = None) -> Array:
    """A table of some objects of a kind, with their labels, colours and materials, and no geometry.

    `rows` are their places among the ids of materials, if those are not their own ids.
    """
    own, materials, count = finite(fields, f"{kind}_rgba")[:, ids], fields[f"{kind}_matid"], fields.model.nmat
    require(f"{kind}_matid", materials, materials < count, f"below {count}")
    kinds = (kind, "mat", "hfield") if kind == "geom" else (kind, "mat")
    materials = np.broadcast_to(
        materials[:, ids if rows is None else rows], (fields.worlds(*kinds), len(ids))
    )
    table, is_own = with_materials(fields, materials), (materials < 0) | (own != _DEFAULT_RGBA).any(axis=-1)
    table["rgba"] = np.clip(np.where(is_own[..., None], own, table["rgba"]), 0, 1)
    table["label"], table["mesh"], table["size"] = first_label + ids, -1, 1
    table["castshadow"], table["is_shown"] = True, table["rgba"][..., 3] > 0
    return table


def solids(fields: Fields, kind: str, ids: Array, first_label: int, groups: Collection[int]) -> Array:
    """The same for geoms or sites. The `mesh` of a height field is still its id in the model."""
    model, table = fields.model, appearances(fields, kind, ids, first_label)
    types, data = fields[f"{kind}_type"], fields.get(f"{kind}_dataid", np.array([[-1]]))
    require(f"{kind}_type", types, (types >= 0) & (types <= SDF), "a type of geom")
    types, data = np.broadcast_arrays(types, data)
    has_data = np.isin(types, (HFIELD, MESH, SDF))
    exists = data < np.where(types == HFIELD, model.nhfield, model.nmesh)
    require(f"{kind}_dataid", data, exists | ~has_data, "the id of a mesh or a height field, or -1")
    lacks_data = has_data & (data < 0)
    table["type"] = np.where(lacks_data, SPHERE, types)[:, ids]
    table["mesh"] = np.where(has_data, np.maximum(data, -1), -1)[:, ids]

    size, types = np.maximum(finite(fields, f"{kind}_size")[:, ids], 0), table["type"][..., None]
    is_rod = (types == CAPSULE) | (types == CYLINDER)
    table["size"] = np.where(types == SPHERE, size[..., :1], np.where(is_rod, size[..., [0, 0, 1]], size))
    table["castshadow"] = fields.get(f"{kind}_castshadow", np.ones_like(data))[:, ids]
    table["is_shown"] &= np.isin(np.clip(fields[f"{kind}_group"][:, ids], 0, 5), list(groups))
    table["is_shown"] &= ~lacks_data[:, ids]
    return table


def keep_first_mirror(table: Array) -> None:
    """MuJoCo mirrors in the first opaque plane or box that has a reflectance, and in nothing else."""
    is_mirror = np.isin(table["type"], (PLANE, BOX)) & (table["reflectance"] > 0)
    is_mirror &= table["is_shown"] & (table["rgba"][..., 3] >= OPAQUE)
    table["reflectance"] *= is_mirror & (is_mirror.cumsum(axis=-1) == 1)
