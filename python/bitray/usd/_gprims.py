"""Instances, from geometric prims and point instancers."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdShade

from .._look import Material, Texture
from .._mesh import Mesh
from .._scene import Instance
from .._shape import Shape
from . import _shapes
from ._materials import Materials, shared_path
from ._meshes import Polygons
from ._stage import Matrix, Prim, Stage


class Gprims:
    """Instances of one prototype share their mesh."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._materials = stage, Materials(stage)
        self._meshes: dict[Hashable, Mesh] = {}
        self._shapes: dict[Hashable, tuple[Shape | Mesh | None, Matrix]] = {}
        self._open_instancers: list[Any] = []
        self._classes = {"": 0}

    @property
    def class_names(self) -> dict[int, str]:
        return {number: name for name, number in self._classes.items() if name}

    def instances(self, prim: Prim, matrix: Matrix) -> Iterator[Instance]:
        """What one prim draws, under a transform. That stays a 4 x 4 matrix of doubles."""
        kind = prim.GetTypeName()
        if prim.IsA(UsdGeom.PointInstancer):
            yield from self._copies(prim, matrix)
        elif prim.IsA(UsdGeom.Mesh):
            yield from self._polygons(prim, matrix)
        elif kind in _shapes.KINDS:
            if (key := shared_path(prim)) not in self._shapes:
                self._shapes[key] = _shapes.shape_of(self._stage, prim)
            geometry, to_prim = self._shapes[key]
            material = self._materials.painted(self._materials.bound_to(prim), prim, False)
            if geometry is not None and np.linalg.det(matrix):
                yield self._instance(prim, geometry, [material], matrix @ to_prim)
        elif prim.IsA(UsdGeom.Gprim):
            self._stage.ignore(f"prims of the type {kind}")

    def _polygons(self, prim: Prim, matrix: Matrix) -> Iterator[Instance]:
        subsets = [it.GetPrim() for it in UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()]
        surfaces = [self._materials.bound_to(it) for it in (prim, *subsets)]
        uv_names = list(dict.fromkeys(name for surface in surfaces for name in surface.uv_names))
        has_colors = all(it.is_painted for it in surfaces) and self._materials.has_vertex_colors(prim)
        key = shared_path(prim), has_colors, *uv_names
        if key not in self._meshes:
            self._meshes[key] = Polygons(self._stage, prim).mesh(subsets, uv_names, has_colors)
        if prim.HasAttribute("primvars:skel:jointIndices"):
            self._stage.ignore("skinning")
        materials = [
            _with_uv_sets(
                self._materials.painted(it, prim, has_colors), list(map(uv_names.index, it.uv_names))
            )
            for it in surfaces
        ]
        if np.asarray(self._meshes[key].triangles).size:
            yield self._instance(prim, self._meshes[key], materials, matrix)

    def _copies(self, prim: Prim, matrix: Matrix) -> Iterator[Instance]:
        stage, instancer = self._stage, UsdGeom.PointInstancer(prim)
        if prim in self._open_instancers:
            raise stage.error(prim, "it is among its own prototypes")
        self._open_instancers.append(prim)
        prototypes = [
            [it for part in stage.shown(root) for it in self.instances(part, stage.local_matrix(part, root))]
            if root
            else []
            for root in map(stage.usd.GetPrimAtPath, instancer.GetPrototypesRel().GetForwardedTargets())
        ]
        self._open_instancers.pop()
        chosen = stage.get(prim, "protoIndices", ())
        transforms = instancer.ComputeInstanceTransformsAtTime(
            stage.time, stage.time, instancer.IncludeProtoXform, instancer.IgnoreMask
        )
        if len(transforms) != len(chosen):
            raise stage.error(prim, "its arrays differ in length, or name a prototype that it lacks")
        mask = instancer.ComputeMaskAtTime(stage.time) or [True] * len(chosen)
        placements = matrix @ np.array(transforms).reshape(-1, 4, 4).transpose(0, 2, 1)
        for index in np.flatnonzero(np.array(mask, bool) & (np.linalg.det(placements) != 0)).tolist():
            for instance in prototypes[chosen[index]]:
                transform = placements[index] @ np.asarray(instance.transform)
                yield replace(instance, transform=transform, name=f"{instance.name}[{index}]")

    def _instance(
        self, prim: Prim, geometry: Mesh | Shape, materials: Sequence[Material], matrix: Matrix
    ) -> Instance:
        make: Any = Instance.of_shape if isinstance(geometry, Shape) else Instance
        semantic = self._classes.setdefault(self._class_of(prim), len(self._classes))
        instance: Instance = make(geometry, materials, matrix, semantic=semantic, name=str(prim.GetPath()))
        return instance

    def _class_of(self, prim: Prim) -> str:
        """The first label of the taxonomy `class`, on the prim or its nearest ancestor that has one."""
        while prim and not (labels := self._stage.get(prim, "semantics:labels:class")):
            prim = prim.GetParent()
        return str(labels[0]) if prim else ""


def _with_uv_sets(material: Material, sets: list[int]) -> Material:
    """A material whose textures take `sets[i]` in place of the set i."""
    if sets == list(range(len(sets))):
        return material
    values = {it.name: getattr(material, it.name) for it in fields(material)}
    moved: dict[str, Any] = {
        name: replace(it, uv_set=sets[it.uv_set]) for name, it in values.items() if isinstance(it, Texture)
    }
    return replace(material, **moved)
