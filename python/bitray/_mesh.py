from collections.abc import Sequence
from dataclasses import dataclass

from . import _native
from ._arrays import ArrayLike
from ._errors import InputError
from ._guard import guarded_methods
from ._shape import Shape


@guarded_methods
@dataclass(eq=False, repr=False)
class Mesh:
    """An indexed triangle mesh. Each optional attribute is empty, or has one row per position.

    Instances that hold the same `Mesh` object share its memory and its tree.
    """

    #: (V, 3), in metres.
    positions: ArrayLike
    #: (T, 3) indices of positions, counter-clockwise seen from outside.
    triangles: ArrayLike
    #: (V, 3) shading normals. Without them, triangles are flat.
    normals: ArrayLike = ()
    #: (V, 4) glTF tangents for normal maps. Without them, texture coordinates give them.
    tangents: ArrayLike = ()
    #: Sets of (V, 2) texture coordinates, with (0, 0) at an image's top left corner.
    uv_sets: Sequence[ArrayLike] = ()
    #: (V, 4) or (V, 3) factors on the base colour: linear floats, or sRGB if uint8 or uint16.
    colors: ArrayLike = ()
    #: (T,) indices into the instance's materials. Without them, all triangles have the first.
    material_slots: ArrayLike = ()

    @staticmethod
    def cuboid(size: Sequence[float]) -> "Mesh":
        """A box around the origin with sides of these three lengths. Each face shows a whole texture."""
        return Mesh.of_shape(Shape.cuboid(size))

    @staticmethod
    def plane(size: Sequence[float]) -> "Mesh":
        """A rectangle of these two lengths in the XY plane. It faces +Z, with its texture's top toward +Y."""
        return Mesh.of_shape(Shape.plane(size))

    @staticmethod
    def grid(size: Sequence[float], columns: int, rows: int) -> "Mesh":
        """That rectangle with so many vertices, for cloth or terrain. They go row by row, from -X and -Y."""
        if not 2 <= min(columns, rows) <= max(columns, rows) <= 4096:
            raise InputError(f"the grid has {columns} x {rows} vertices, but must have 2 to 4096 each way")
        return _native.grid(size, (columns, rows))

    @staticmethod
    def sphere(radius: float, segments: int = 32) -> "Mesh":
        """A sphere with its poles on the Z axis and `segments` around its equator."""
        return Mesh.of_shape(Shape.sphere(radius), segments)

    @staticmethod
    def cylinder(radius: float, height: float, segments: int = 32) -> "Mesh":
        """A closed cylinder along the Z axis."""
        return Mesh.of_shape(Shape.cylinder(radius, height), segments)

    @staticmethod
    def capsule(radius: float, height: float, segments: int = 32) -> "Mesh":
        """A cylinder of `height` along the Z axis, plus a hemisphere on each end."""
        return Mesh.of_shape(Shape.capsule(radius, height), segments)

    @staticmethod
    def of_shape(shape: Shape, segments: int = 32) -> "Mesh":
        """The triangles of an analytic shape, with `segments` around a round one."""
        return _native.tessellate(shape, segments)

    def joined(self, other: "Mesh", slot: int = 0) -> "Mesh":
        """A mesh with the triangles of both, those of `other` all in one material slot."""
        return _native.append_mesh(self, other, slot)
