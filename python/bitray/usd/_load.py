"""Scenes and assets from stages."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdLux, UsdPhysics

from .. import _arrays, _native
from .._guard import guarded
from .._scene import Asset, Instance, Part, Scene, Viewpoint
from ..cameras import flu_poses
from ._gprims import Gprims
from ._lights import add_light
from ._stage import Matrix, Prim, Stage, rigid

#: A file's path, or a `pxr.Usd.Stage`.
Source: TypeAlias = Any


@guarded
def load_scene(source: Source, *, time: float | None = None, strict: bool = False) -> Scene:
    """All that a stage shows at a time code: by default its first. Instances are named by their prims' paths.

    A fault such as an absent texture gives a `LoadWarning`, and `strict` refuses it.
    """
    stage = Stage(source, time, strict)
    scene, gprims = Scene(), Gprims(stage)
    for prim in stage.shown(stage.usd.GetPseudoRoot()):
        scene.instances += map(_narrowed, gprims.instances(prim, stage.matrix(prim)))
        if prim.HasAPI(UsdLux.LightAPI):
            add_light(scene, stage, prim)
        elif prim.IsA(UsdGeom.Camera):
            _add_viewpoint(scene, stage, prim)
    scene.class_names, scene.ignored = gprims.class_names, stage.ignored
    scene.validate()
    return scene


@guarded
def load_asset(source: Source, *, time: float | None = None, strict: bool = False) -> Asset:
    """A part for each rigid body, named by its path. A last one, `/`, has what belongs to no body."""
    stage = Stage(source, time, strict)
    gprims, root = Gprims(stage), stage.usd.GetPseudoRoot()
    poses, visuals = _part_poses(stage), dict[Prim, list[Instance]]()
    for prim in stage.shown(root):
        body = prim
        while body not in poses:
            body = body.GetParent()
        to_body = np.linalg.inv(poses[body]) @ stage.matrix(prim)
        visuals.setdefault(body, []).extend(map(_narrowed, gprims.instances(prim, to_body)))
        if prim.HasAPI(UsdLux.LightAPI) or prim.IsA(UsdGeom.Camera):
            stage.ignore("cameras" if prim.IsA(UsdGeom.Camera) else "lights")
    asset = Asset(ignored=stage.ignored)
    for body, pose in poses.items():
        name = str(body.GetPath())
        if body != root or visuals.get(root):
            asset.add(Part(_merged(visuals.get(body, []), name), name=name, origin=_arrays.poses(name, pose)))
    asset.validate()
    return asset


@guarded
def part_poses(stage: Source, asset: Asset, *, time: float | None = None) -> _arrays.Floats:
    """The (parts, 3, 4) poses that a stage now gives the parts of its asset, for `set_part_poses`."""
    opened = Stage(stage, time)
    prims = [opened.usd.GetPrimAtPath(part.name) for part in asset.parts]
    for part, prim in zip(asset.parts, prims, strict=True):
        if not prim:
            raise LookupError(f"the stage has no prim {part.name!r}")
    return _arrays.poses("the stage's poses", [_pose(opened, prim) for prim in prims])


def _part_poses(stage: Stage) -> dict[Prim, Matrix]:
    prims = stage.usd.Traverse(Usd.TraverseInstanceProxies())
    bodies = [*(it for it in prims if it.HasAPI(UsdPhysics.RigidBodyAPI)), stage.usd.GetPseudoRoot()]
    return {body: _pose(stage, body) for body in bodies}


def _pose(stage: Stage, body: Prim) -> Matrix:
    return np.eye(4) if body.IsPseudoRoot() else rigid(stage.matrix(body))


def _narrowed(instance: Instance) -> Instance:
    instance.transform = _arrays.poses(instance.name, instance.transform)
    return instance


def _merged(instances: list[Instance], name: str) -> Instance | None:
    if not instances:
        return None
    whole = instances[0] if len(instances) == 1 else _native.merge_instances(instances)
    return replace(whole, name=name, semantic=instances[0].semantic)


def _add_viewpoint(scene: Scene, stage: Stage, prim: Prim) -> None:
    camera = UsdGeom.Camera(prim).GetCamera(stage.time)
    if camera.projection != Gf.Camera.Perspective:
        stage.ignore("orthographic cameras")
        return
    pose = flu_poses(rigid(stage.matrix(prim)), "opengl")
    scene.viewpoints.append(
        Viewpoint(str(prim.GetPath()), pose, camera.GetFieldOfView(Gf.Camera.FOVVertical))
    )
