import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from . import _native
from ._arrays import ArrayLike, Floats, floats
from ._errors import warn_of
from ._guard import guarded, guarded_methods
from ._scene import Asset


@dataclass(frozen=True)
class RobotJoint:
    """A joint with a coordinate of its own."""

    name: str
    #: The index of the part that it moves.
    part: int
    #: In radians or metres; infinite where it has none.
    limits: tuple[float, float]


@dataclass(frozen=True)
class Coupling:
    """One of an asset's joint coordinates, as `multiplier * independent[joint] + offset`."""

    joint: int
    multiplier: float
    offset: float


@guarded_methods
@dataclass(eq=False)
class Robot:
    """An asset with named, limited and coupled joints."""

    name: str
    #: A part for each link, with its name and frame.
    asset: Asset
    #: The joints that move and mimic no other.
    joints: list[RobotJoint]
    couplings: list[Coupling] = field(repr=False)
    #: What the loader left out.
    ignored: list[str]

    def expand(self, coordinates: ArrayLike) -> Floats:
        """What `Renderer.set_joints` takes, with mimic joints filled in, for (..., joints) coordinates."""
        leaders = floats("coordinates", coordinates, len(self.joints))[
            ..., [it.joint for it in self.couplings]
        ]
        lines = np.array([(it.multiplier, it.offset) for it in self.couplings], np.float32).reshape(-1, 2)
        return leaders * lines[:, 0] + lines[:, 1]


@guarded
def load_robot(
    path: str | os.PathLike[str],
    *,
    packages: Mapping[str, str | os.PathLike[str]] | None = None,
    geometry: Literal["visual", "collision"] = "visual",
    gltf_y_up: bool = False,
    xacro_arguments: Mapping[str, str | float] | None = None,
    strict: bool = False,
) -> Robot:
    """Loads a URDF or xacro file.

    `packages` has the folders of packages that lie neither around the file nor on ROS's search paths.
    `gltf_y_up` turns glTF meshes from Y-up. `xacro_arguments` has what each `$(arg NAME)` stands for.
    `strict` is as for `load_scene`.
    """
    arguments = {name: str(value) for name, value in (xacro_arguments or {}).items()}
    robot, ignored, warnings = _native.load_robot(
        path, dict(packages or {}), geometry, gltf_y_up, arguments, strict
    )
    warn_of(warnings)
    robot.asset.ignored = ignored
    return robot
