"""Triangle meshes, in metres, with +Z up. Seen from its front, a triangle winds anticlockwise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.floating]
Xyz = tuple[float, float, float]


def unit(vectors: npt.ArrayLike) -> Floats:
    array = np.asarray(vectors, np.float64)
    scaled: Floats = array / np.linalg.norm(array, axis=-1, keepdims=True)
    return scaled


def basis(forward: npt.ArrayLike) -> Floats:
    """Rows that point right, up and back, for someone upright who looks along `forward`."""
    back = -unit(forward)
    right = unit(np.cross((0, 0, 1), back))
    return np.stack([right, np.cross(back, right), back])


@dataclass(frozen=True)
class Mesh:
    positions: Floats
    triangles: npt.NDArray[np.integer]
    normals: Floats | None = None
    uvs: Floats | None = None
    tangents: Floats | None = None
    """The direction in which u grows."""

    def face_normals(self) -> Floats:
        a, b, c = self.positions[self.triangles.T]
        return unit(np.cross(b - a, c - a))

    def flipped(self) -> "Mesh":
        normals = None if self.normals is None else -self.normals
        return replace(self, triangles=self.triangles[:, ::-1], normals=normals)


def join(meshes: Iterable[Mesh]) -> Mesh:
    """Keeps only positions and triangles."""
    parts = list(meshes)
    starts = accumulate((len(part.positions) for part in parts), initial=0)
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return Mesh(np.concatenate([part.positions for part in parts]), np.concatenate(triangles))


def quad(centre: npt.ArrayLike, u: npt.ArrayLike, v: npt.ArrayLike) -> Mesh:
    """It reaches `u` and `v` each way from its centre, and faces along their cross product."""
    uvs = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])
    axes = np.array([u, v], np.float64)
    normals, tangents = (np.tile(unit(axis), (4, 1)) for axis in (np.cross(*axes), axes[0]))
    positions = np.asarray(centre) + (2 * uvs - 1) @ axes
    return Mesh(positions, np.array([(0, 1, 2), (0, 2, 3)]), normals, uvs, tangents)


def box(centre: Xyz, half_size: Xyz, degrees: float = 0.0) -> Mesh:
    """Turned about Z."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    axes = np.diag(half_size) @ np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
    return join(
        quad(centre + side * axes[k], side * axes[k - 2], axes[k - 1]) for k in range(3) for side in (1, -1)
    )


def ball(centre: Xyz, radius: float, rows: int = 12, smooth: bool = False) -> Mesh:
    columns = 2 * rows
    polar, azimuth = np.mgrid[: rows + 1, :columns].reshape(2, -1) * math.pi / rows
    ring = np.sin(polar).round(12)
    normals = np.stack([ring * np.cos(azimuth), ring * np.sin(azimuth), np.cos(polar)], axis=1)
    here = np.arange((rows + 1) * columns).reshape(rows + 1, columns)
    beside = np.roll(here, -1, axis=1)
    # A cell at a pole has one triangle, and the others have two.
    upper = np.stack([here[:-1], beside[1:], beside[:-1]], axis=-1)[1:]
    lower = np.stack([here[:-1], here[1:], beside[1:]], axis=-1)[:-1]
    triangles = np.concatenate([upper, lower]).reshape(-1, 3)
    return Mesh(centre + radius * normals, triangles, normals if smooth else None)


def casing(mesh: Mesh, depth: float) -> Mesh:
    """A prism behind each triangle, which the triangle closes."""
    faces = np.array([(3, 4, 5), (0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4), (2, 0, 3), (2, 3, 5)])
    return join(
        Mesh(np.concatenate([corners, corners - depth * normal]), faces)
        for corners, normal in zip(mesh.positions[mesh.triangles], mesh.face_normals(), strict=True)
    )
