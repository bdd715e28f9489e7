"""USD's intrinsic shapes."""

from dataclasses import replace

import numpy as np

from .._mesh import Mesh
from .._shape import Shape
from ._stage import FROM_Z, Matrix, Prim, Stage

KINDS = "Sphere", "Cube", "Plane", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone"


def shape_of(stage: Stage, prim: Prim) -> tuple[Shape | Mesh | None, Matrix]:
    """A prim's geometry, unless it has no extent, and what takes that to the prim's frame."""
    kind, axis = prim.GetTypeName(), FROM_Z[stage.get(prim, "axis", "Z")]
    radius, height, size = (stage.get(prim, name, 0) for name in ("radius", "height", "size"))
    if kind == "Sphere":
        return (Shape.sphere(radius) if radius else None), axis
    if kind == "Cube":
        return (Shape.cuboid([size] * 3) if size else None), axis
    if kind == "Plane":
        sides = [stage.get(prim, "width"), stage.get(prim, "length")]
        return (Shape.plane(sides) if all(sides) else None), axis
    radii = [stage.get(prim, "radiusBottom", radius), stage.get(prim, "radiusTop", radius * (kind != "Cone"))]
    is_capsule = kind.startswith("Capsule")
    if not any(radii) or not (height or is_capsule):
        return None, axis
    if radii[0] == radii[1]:
        return (Shape.capsule if is_capsule else Shape.cylinder)(radii[0], height), axis
    return (_tapered_capsule if is_capsule else _frustum)(radii, height), axis


def _frustum(radii: list[float], height: float) -> Mesh:
    mesh = Mesh.cylinder(1, height, 64)
    positions, normals = np.array(mesh.positions), np.array(mesh.normals)
    positions[:, :2] *= np.where(positions[:, 2:] < 0, *radii)
    normals[np.abs(normals[:, 2]) < 0.5, 2] = (radii[0] - radii[1]) / height
    return replace(
        mesh, positions=positions, normals=normals / np.linalg.norm(normals, axis=1, keepdims=True)
    )


def _tapered_capsule(radii: list[float], height: float) -> Mesh:
    """Each point lies on the sphere that reaches further along its normal."""
    mesh = Mesh.sphere(1, 64)
    normals = np.asarray(mesh.normals)
    is_top = normals[:, 2:] * height > radii[0] - radii[1]
    ends = [normals * radius + [0, 0, z] for radius, z in zip(radii, (-height / 2, height / 2), strict=True)]
    return replace(mesh, positions=np.where(is_top, ends[1], ends[0]))
