"""Devices, and the scenes and assets in their libraries."""

import os
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from . import _native
from ._arrays import Floats, from_bytes
from ._aspect import FittedCameras, FixedCameras, WidenedCameras
from ._errors import DriverError, ForkError, InputError, UnavailableError, require_count
from ._guard import guarded, guarded_methods
from ._scene import Asset, Instance, Part, Scene

Backend: TypeAlias = Literal["auto", "cuda", "vulkan", "cpu", "oracle"]

_GPUS: tuple[Backend, ...] = ("cuda", "vulkan")
_BACKENDS: tuple[Backend, ...] = (*_GPUS, "cpu", "oracle")


@dataclass(frozen=True)
class Options:
    """Which device to open, and how. An option that the backend has no use for is an error."""

    #: `auto` is the first that works of CUDA, Vulkan on a real GPU, and the CPU.
    backend: Backend = "auto"
    #: For CUDA and Vulkan: an index among that backend's devices.
    device: int | None = None
    #: For the CPU. By default, one for each core.
    threads: int | None = None
    #: For the CPU: `avx512`, `avx2`, `sse2` or `neon`. By default, the best that it has.
    instructions: str | None = None
    #: Whether to accept a device that fails the arithmetic self-test, and so may give other bits.
    allow_inexact: bool = False


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is."""

    backend: Backend
    name: str
    #: In bytes.
    memory: int
    #: Whether it is a driver that imitates a GPU on the CPU.
    emulated: bool


@dataclass(frozen=True)
class LibraryUsage:
    """The bytes that a library holds, and those that were ever built and uploaded."""

    bytes: int
    uploaded_bytes: int


@dataclass(frozen=True, eq=False)
class SceneHandle:
    """A scene in a device's library, for as long as this or a renderer holds it."""

    device: "Device"
    instance_count: int
    _raw: _native.SceneHandle = field(repr=False)


@dataclass(frozen=True, eq=False)
class AssetHandle:
    """An asset in a device's library, for as long as this or a placement holds it."""

    device: "Device"
    part_count: int
    joint_count: int
    _raw: _native.AssetHandle = field(repr=False)


@guarded_methods
class Device:
    """A backend, and a library that holds each distinct scene, mesh and texture of its renderers once.

    `open_device` shares one among its callers. Making one directly gives it a library of its own.
    """

    def __init__(self, options: Options) -> None:
        _process.check(options)
        self._raw = _native.Device(options)
        #: What it is.
        self.info: DeviceInfo = self._raw.info()
        _process.note(self.info)

    def load(
        self, scene: Scene | SceneHandle, flatten: Literal["auto", "always", "never"] = "auto"
    ) -> SceneHandle:
        """Checks a scene, builds its trees and uploads whatever of it the library lacks.

        `flatten` says which instances are copied into one tree, which is faster and larger.
        """
        if isinstance(scene, SceneHandle):
            return scene
        if not isinstance(scene, Scene):
            raise InputError(f"expected a Scene, but got {type(scene).__name__}; see bitray.load_scene")
        return SceneHandle(self, len(scene.instances), self._raw.load(scene, flatten))

    def load_asset(self, asset: Asset | Instance | AssetHandle) -> AssetHandle:
        """Likewise for an asset, or for an instance as an asset of one part."""
        if isinstance(asset, AssetHandle):
            return asset
        if isinstance(asset, Instance):
            asset = Asset([Part(asset, name=asset.name)])
        if not isinstance(asset, Asset):
            raise InputError(f"expected an Asset, but got {type(asset).__name__}; see bitray.load_asset")
        native = self._raw.load_asset(asset)
        return AssetHandle(self, len(asset.parts), asset.joint_count(), native)

    def library_usage(self) -> LibraryUsage:
        """How much the library holds."""
        return LibraryUsage(*self._raw.library_usage())

    def __repr__(self) -> str:
        return f"<bitray.Device {self.info.backend} ({self.info.name})>"


class _Process:
    """The shared devices, and what a fork or a driver's failure does to them."""

    def __init__(self) -> None:
        self.shared: dict[Options, Device] = {}
        self.drivers: set[Backend] = set()
        self.parents_drivers: set[Backend] = set()

    def note(self, info: DeviceInfo) -> None:
        if info.backend in _GPUS:
            self.drivers.update((info.backend,) if info.emulated else (info.backend, "auto"))

    def check(self, options: Options) -> None:
        is_for_cpu = options.threads is not None or options.instructions is not None
        if options.backend in self.parents_drivers and not is_for_cpu:
            raise ForkError(
                "the parent process used a GPU before it forked, and drivers do not survive that; "
                "start processes with the 'spawn' method, or use backend='cpu' here"
            )

    def forget_lost_gpus(self) -> None:
        if DriverError._is_recent:
            DriverError._is_recent = False
            self.shared = {key: it for key, it in self.shared.items() if it.info.backend not in _GPUS}

    def after_fork(self) -> None:
        self.shared.clear()
        self.parents_drivers |= self.drivers


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.after_fork)


@guarded
def open_device(options: Backend | Options = "auto") -> Device:
    """The device of a backend or of these options, which every caller in this process shares."""
    options = options if isinstance(options, Options) else Options(options)
    _process.forget_lost_gpus()
    if options not in _process.shared:
        device = Device(options)
        device = _process.shared.setdefault(replace(options, backend=device.info.backend), device)
        _process.shared.setdefault(options, device)
    return _process.shared[options]


@guarded
def devices(backend: Backend = "auto") -> dict[Options, DeviceInfo]:
    """A backend's devices, by the options that open them; for `auto`, every backend's, fastest first.

    For a named backend with none, `UnavailableError` says why.
    """
    found: dict[Options, DeviceInfo] = {}
    for each in _BACKENDS if backend == "auto" else (backend,):
        _process.check(Options(each))
        try:
            listed = _native.devices(each)
        except UnavailableError:
            if backend == "auto":
                continue
            raise
        found.update((options, info) for info, options in listed)
    for info in found.values():
        _process.note(info)
    return found


@guarded
def default_cameras(
    scene: Scene, count: int = 1, *, aspect: float | None = None, fov: float | None = None, seed: int = 0
) -> Floats:
    """(count, 12) cameras that show a scene: its own viewpoints, then views in its rooms or around it.

    `aspect` is the images' width over their height: by default, that of the renderer that gets them.
    `fov` is horizontal, in degrees.
    """
    require_count("count", count, 1 << 24)
    data = open_device("cpu")._raw.default_cameras(scene, count, 1.0 if aspect is None else aspect, fov, seed)
    kind = FixedCameras if aspect is not None else WidenedCameras if fov is None else FittedCameras
    return from_bytes(data, "float32", (-1, 12)).view(kind)
