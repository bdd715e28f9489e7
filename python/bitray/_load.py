"""Scenes and assets from files and from generators."""

import importlib.util
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._arrays import Floats
from ._errors import InputError, UnavailableError, require_count, warn_of
from ._guard import guarded
from ._scene import Asset, Scene

FilePath: TypeAlias = str | os.PathLike[str]
#: A file's path, or the bytes of a file that refers to no other.
Source: TypeAlias = FilePath | bytes


@guarded
def load_scene(source: Source, *, strict: bool = False) -> Scene:
    """Loads a file of glTF, OBJ, STL, PLY, Collada, URDF, xacro or USD. glTF's (x, y, z) becomes (x, -z, y).

    A fault such as an absent texture gives a `LoadWarning`. `strict` refuses it, and an absent MTL file.
    """
    if is_usd(source):
        _require_usd(source)
        from . import usd

        return usd.load_scene(source, strict=strict)
    scene, _, warnings = _native.load_scene(source, strict)
    warn_of(warnings)
    return scene


@guarded
def load_asset(source: Source, *, strict: bool = False) -> Asset:
    """Loads a file as something that can move. Each node or link becomes a part of the same name.

    `strict` is as for `load_scene`.
    """
    if is_usd(source):
        _require_usd(source)
        from . import usd

        return usd.load_asset(source, strict=strict)
    asset, ignored, warnings = _native.load_asset(source, strict)
    warn_of(warnings)
    return replace(asset, ignored=ignored)


def is_usd(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() in (".usd", ".usda", ".usdc", ".usdz")
    return type(source).__module__ == "pxr.Usd"


def _require_usd(source: object) -> None:
    if importlib.util.find_spec("pxr") is None:
        raise UnavailableError(f"{source} is USD; install the extra bitray[usd]")


@guarded
def load_panorama(source: Source) -> Floats:
    """Loads an equirectangular image, such as `.hdr` or `.exr`, for `Scene.background`."""
    return _native.load_panorama(source)


def with_environment(scene: object, source: Source) -> Scene:
    """A scene like this one, with a panorama for its background."""
    if not isinstance(scene, Scene):
        raise InputError(f"environment needs a Scene, not a {type(scene).__name__}; see set_environment")
    phong = scene.phong and replace(scene.phong, skybox=None)
    return replace(scene, background=load_panorama(source), phong=phong)


@dataclass(eq=False)
class House:
    """A generated house."""

    scene: Scene
    #: (N, 3) waypoints of a closed flight path through every room, 0.35 m clear of everything.
    tour: Floats


@guarded
def house_with_tour(seed: int = 0) -> House:
    """Generates a furnished house and a path through it. A seed gives the same bits on every platform."""
    return _native.house(seed)


@guarded
def house(seed: int = 0) -> Scene:
    """The scene of `house_with_tour`."""
    return house_with_tour(seed).scene


@guarded
def quadrotor() -> Asset:
    """A quadrotor 0.35 m across, with its nose toward +X: a body, and four propellers that turn about +Z."""
    return _native.quadrotor()


@guarded
def robot_arm(parts: int, triangles: int) -> Asset:
    """A branching arm about 1 m across, of so many parts and about so many triangles, for benchmarks."""
    require_count("parts", parts, 65_535)
    require_count("triangles", triangles, 1 << 24)
    return _native.robot_arm(parts, triangles)
