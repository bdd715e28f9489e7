"""A batch ray tracer for robot learning that returns the same bits on every backend.

The frame is FLU (+X forward, +Y left, +Z up), in metres. Start with `Renderer`.
"""

from . import cameras, poses, rng, variations
from ._animation import Animation, Clip, load_animation, render_animation
from ._deformation import MorphTarget, Posture, Rig, Shell
from ._device import (
    AssetHandle,
    Device,
    DeviceInfo,
    LibraryUsage,
    Options,
    SceneHandle,
    default_cameras,
    devices,
    open_device,
)
from ._errors import (
    ArgumentRangeError,
    ArgumentTypeError,
    BusyError,
    DriverError,
    Error,
    FaultError,
    FileError,
    ForkError,
    HandleError,
    InexactError,
    InputError,
    LoadWarning,
    MissingOutputError,
    MisuseError,
    OutOfMemoryError,
    OverlayFullError,
    SceneError,
    UnavailableError,
    UnsupportedError,
    UsageWarning,
)
from ._film import Plan, open_checkpoint
from ._frame import Frame
from ._load import House, house, house_with_tour, load_asset, load_panorama, load_scene, quadrotor, robot_arm
from ._look import Gradient, Light, Material, Texture
from ._mesh import Mesh
from ._native import MAX_COORDINATE, PIXEL_VERSION, Placement
from ._native import VERSION as __version__
from ._output_format import OutputFormat
from ._phong import Fog, Haze, PhongLight, PhongMaterial, PhongScene
from ._queries import DeviceHits, Hits
from ._renderer import Renderer
from ._robot import Coupling, Robot, RobotJoint, load_robot
from ._scene import Asset, Instance, Part, Scene, Viewpoint
from ._sensors import Lens, Noise, RayTable
from ._settings import MISS, FlowStatus, IdLayout, RollingShutter, Settings, probe_directions
from ._shape import Shape
from ._tensor import Tensor

__all__ = [
    "MAX_COORDINATE",
    "MISS",
    "PIXEL_VERSION",
    "Animation",
    "ArgumentRangeError",
    "ArgumentTypeError",
    "Asset",
    "AssetHandle",
    "BusyError",
    "Clip",
    "Coupling",
    "Device",
    "DeviceHits",
    "DeviceInfo",
    "DriverError",
    "Error",
    "FaultError",
    "FileError",
    "FlowStatus",
    "Fog",
    "ForkError",
    "Frame",
    "Gradient",
    "HandleError",
    "Haze",
    "Hits",
    "House",
    "IdLayout",
    "InexactError",
    "InputError",
    "Instance",
    "Lens",
    "LibraryUsage",
    "Light",
    "LoadWarning",
    "Material",
    "Mesh",
    "MissingOutputError",
    "MisuseError",
    "MorphTarget",
    "Noise",
    "Options",
    "OutOfMemoryError",
    "OutputFormat",
    "OverlayFullError",
    "Part",
    "PhongLight",
    "PhongMaterial",
    "PhongScene",
    "Placement",
    "Plan",
    "Posture",
    "RayTable",
    "Renderer",
    "Rig",
    "Robot",
    "RobotJoint",
    "RollingShutter",
    "Scene",
    "SceneError",
    "SceneHandle",
    "Settings",
    "Shape",
    "Shell",
    "Tensor",
    "Texture",
    "UnavailableError",
    "UnsupportedError",
    "UsageWarning",
    "Viewpoint",
    "__version__",
    "cameras",
    "default_cameras",
    "devices",
    "house",
    "house_with_tour",
    "load_animation",
    "load_asset",
    "load_panorama",
    "load_robot",
    "load_scene",
    "open_checkpoint",
    "open_device",
    "poses",
    "probe_directions",
    "quadrotor",
    "render_animation",
    "rng",
    "robot_arm",
    "variations",
]
