"""What changes the shape of a part's mesh in each world."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from ._arrays import ArrayLike


@dataclass(eq=False, repr=False)
class Shell:
    """A surface around a simulator's points, such as a cloth's particles."""

    #: The number of points that a world gives. The mesh need not use them all.
    points: int
    #: (V,): the index of each vertex's point.
    sources: ArrayLike
    #: How far each vertex lies from its point, along its normal.
    offset: float = 0.0


@dataclass(eq=False, repr=False)
class MorphTarget:
    """What a weight of 1 adds to a mesh. Each array is (V, 3), or empty."""

    positions: ArrayLike = ()
    normals: ArrayLike = ()
    tangents: ArrayLike = ()


@dataclass(eq=False, repr=False)
class Rig:
    """A skin and morph targets, as in glTF. Morphing comes first, and either may be empty."""

    _: KW_ONLY
    #: (B, 3, 4): for each bone, the transform from the mesh's frame to the bone's at rest.
    inverse_binds: ArrayLike = ()
    #: (V, K): the bones that each vertex follows.
    bones: ArrayLike = ()
    #: (V, K): how much it follows each. They need not sum to 1.
    weights: ArrayLike = ()
    morph_targets: Sequence[MorphTarget] = ()


@dataclass(eq=False, repr=False)
class Posture:
    """Copies of an `Animation.asset`, each at one time. Each array has their batch axes first."""

    #: (..., parts, 3, 4): from each part's frame to the world.
    transforms: ArrayLike
    #: (..., bones, 3, 4): the bones of all parts that have a rig.
    bones: ArrayLike = ()
    #: (..., targets): the weights of those parts' morph targets.
    morph_weights: ArrayLike = ()


#: Each world gives a position for each vertex, or a Z for each, or a shell's points, or a rig's pose.
Deformation: TypeAlias = Literal["vertices", "heights"] | Shell | Rig
