from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from ._guard import guarded_methods


@guarded_methods
@dataclass(frozen=True)
class Shape:
    """An analytic shape around the origin. It is exact at any zoom, and takes one test for each ray.

    Its normals and texture coordinates are those of the `Mesh` of the same name. Sizes are in metres.
    """

    kind: Literal["sphere", "ellipsoid", "capsule", "cylinder", "cuboid", "plane", "endless_plane"]
    _: KW_ONLY
    radius: float | None = None
    height: float | None = None
    radii: Sequence[float] | None = None
    size: Sequence[float] | None = None

    @staticmethod
    def sphere(radius: float) -> "Shape":
        """A sphere with its poles on the Z axis."""
        return Shape("sphere", radius=radius)

    @staticmethod
    def ellipsoid(radii: Sequence[float]) -> "Shape":
        """That sphere, with a radius of its own along each axis."""
        return Shape("ellipsoid", radii=tuple(radii))

    @staticmethod
    def capsule(radius: float, height: float) -> "Shape":
        """A cylinder of `height` along the Z axis, plus a hemisphere on each end."""
        return Shape("capsule", radius=radius, height=height)

    @staticmethod
    def cylinder(radius: float, height: float) -> "Shape":
        """A closed cylinder along the Z axis."""
        return Shape("cylinder", radius=radius, height=height)

    @staticmethod
    def cuboid(size: Sequence[float]) -> "Shape":
        """A box with sides of these three lengths. Each face shows a whole texture."""
        return Shape("cuboid", size=tuple(size))

    @staticmethod
    def plane(size: Sequence[float]) -> "Shape":
        """A rectangle of these two lengths in the XY plane. It faces +Z."""
        return Shape("plane", size=tuple(size))

    @staticmethod
    def endless_plane() -> "Shape":
        """The XY plane, out to the horizon. A texture repeats on it every metre."""
        return Shape("endless_plane")

    def __repr__(self) -> str:
        sizes = (
            f"{name}={size!r}" for name, size in vars(self).items() if name != "kind" and size is not None
        )
        return f"Shape.{self.kind}({', '.join(sizes)})"
