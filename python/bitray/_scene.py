"""Scenes and assets as plain data. A device takes a copy when it loads one, and sees no later change."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from . import _native, poses
from ._arrays import ArrayLike, Floats, integers
from ._deformation import Deformation
from ._errors import InputError
from ._guard import guarded_methods
from ._look import Gradient, Light, Material, Vector
from ._mesh import Mesh
from ._phong import PhongScene
from ._shape import Shape


@guarded_methods
@dataclass(eq=False)
class Instance:
    """A mesh or an analytic shape, with its materials, somewhere."""

    mesh: Mesh
    #: What the mesh's material slots refer to.
    materials: Sequence[Material] = field(default_factory=lambda: (Material(),), repr=False)
    #: (3, 4), from the mesh's frame to the scene's or its part's. It may scale, shear and mirror.
    transform: ArrayLike = field(default_factory=poses.identity, repr=False)
    _: KW_ONLY
    #: Its value in the `semantic` output.
    semantic: int = 0
    name: str = ""
    #: An analytic shape, which has the first material. The mesh is then empty.
    shape: Shape | None = None

    @staticmethod
    def of_shape(
        shape: Shape,
        materials: Sequence[Material] | None = None,
        transform: ArrayLike | None = None,
        *,
        semantic: int = 0,
        name: str = "",
    ) -> "Instance":
        """An instance of an analytic shape: by default matte white, and at the origin."""
        materials = (Material(),) if materials is None else materials
        transform = poses.identity() if transform is None else transform
        return Instance(Mesh((), ()), materials, transform, semantic=semantic, name=name, shape=shape)

    def laid_on(self, surface: "Instance") -> "Instance":
        """This instance as a decal, which shows in front of a surface that it coincides with at any tilt.

        It is lifted toward its own front by just enough to clear rounding.
        """
        return replace(_native.laid_on(self, surface), materials=self.materials)


@dataclass(eq=False)
class Viewpoint:
    """A place to look from, along the +X axis of a pose."""

    name: str
    pose: ArrayLike
    #: In degrees.
    vertical_fov: float


@guarded_methods
@dataclass(eq=False, repr=False)
class Scene:
    """Everything that stands still: geometry, lights and the background."""

    #: An instance's index here is its id in the `instance` output.
    instances: list[Instance] = field(default_factory=list)
    _: KW_ONLY
    #: With none, each camera carries a headlight, except in the path tracer.
    lights: list[Light] = field(default_factory=list)
    #: The radiance that arrives from all around. The path tracer uses the background instead.
    ambient: Vector = (0.1, 0.1, 0.1)
    #: What a miss sees: a colour, a gradient, or a float (H, W, 3) equirectangular image.
    background: Vector | Gradient = (0.0, 0.0, 0.0)
    #: Its terms for the fidelity `phong`.
    phong: PhongScene | None = None
    #: Names for the values of the `semantic` output.
    class_names: dict[int, str] = field(default_factory=dict)
    viewpoints: list[Viewpoint] = field(default_factory=list)
    #: What the loader left out.
    ignored: list[str] = field(default_factory=list)

    def add(self, instance: Instance) -> int:
        """Adds an instance and returns its id."""
        self.instances.append(instance)
        return len(self.instances) - 1

    def triangle_count(self) -> int:
        """The number of triangles, counting each instance's."""
        return sum(len(integers("triangles", instance.mesh.triangles)) for instance in self.instances)

    def bounds(self) -> Floats | None:
        """The (2, 3) least and greatest corners of a box around everything but endless planes, if any."""
        corners = _native.bounds(self)
        return None if corners is None else np.array(corners, np.float32)

    def validate(self) -> None:
        """Raises what loading it onto a device would."""
        _native.validate_scene(self)

    def __repr__(self) -> str:
        return f"<bitray.Scene of {len(self.instances)} instances and {len(self.lights)} lights>"


@dataclass(eq=False)
class Part:
    """One body of an asset. Its frame is `parent * origin * joint(coordinate)`."""

    #: What it looks like, in its own frame.
    visual: Instance | None = None
    _: KW_ONLY
    name: str = ""
    #: The index of an earlier part, or `None` to hang from the placement's base.
    parent: int | None = None
    #: Its rigid pose in its parent's frame, when its joint coordinate is 0.
    origin: ArrayLike = field(default_factory=poses.identity, repr=False)
    #: A revolute joint turns about `axis` by radians, and a prismatic one slides along it by metres.
    joint: Literal["fixed", "revolute", "prismatic"] = "fixed"
    axis: Vector = (0.0, 0.0, 1.0)
    #: What changes the shape of its visual's mesh in each world, if anything does.
    deformation: Deformation | None = None


@guarded_methods
@dataclass(eq=False, repr=False)
class Asset:
    """A tree of rigid parts, such as a robot. Placed in an overlay, each part takes one slot."""

    #: Each comes after its parent. Joint coordinates follow the order of the parts that move.
    parts: list[Part] = field(default_factory=list)
    #: What the loader left out.
    ignored: list[str] = field(default_factory=list)

    def add(self, part: Part) -> int:
        """Adds a part and returns its index."""
        self.parts.append(part)
        return len(self.parts) - 1

    def part(self, name: str) -> Part:
        """The first part with this name."""
        for part in self.parts:
            if part.name == name:
                return part
        raise InputError(f"no part is named {name!r}; there are {[part.name for part in self.parts]}")

    def joint_count(self) -> int:
        """The number of joint coordinates."""
        return sum(part.joint != "fixed" for part in self.parts)

    def validate(self) -> None:
        """Raises what loading it onto a device would."""
        _native.validate_asset(self)

    def __repr__(self) -> str:
        return f"<bitray.Asset of {len(self.parts)} parts and {self.joint_count()} joints>"
