"""What lies around a model's geoms: the headlight, the sky, the haze and the fog."""

import math
from collections.abc import Collection

import mujoco
import numpy as np

from .. import poses
from .._arrays import linear
from .._phong import Fog, Haze, PhongScene
from .._scene import Scene
from ._fields import Array
from ._table import PLANE
from ._textures import Image, Textures, cube_faces, cube_places

#: The rows of the panorama that stands for a skybox outside the fidelity `phong`.
_SKY_ROWS = 256
#: The skybox's distance, over the far plane's.
_SKY_DISTANCE = 0.7
#: The ambient light of a model with no light at all.
_UNLIT_AMBIENT = 0.3


def options_of(model: mujoco.MjModel) -> tuple[object, ...]:
    """The model's options that its surroundings and its lights follow from."""
    headlight, scales, colors = model.vis.headlight, model.vis.map, model.vis.rgba
    arrays = headlight.ambient, headlight.diffuse, headlight.specular, colors.haze, colors.fog
    numbers = scales.zfar, scales.haze, scales.fogstart, scales.fogend, scales.shadowclip, scales.shadowscale
    return headlight.active, *numbers, *(values.tobytes() for values in arrays)


class Surroundings:
    """Makes scenes with no geometry and no lights. They share the sky's images."""

    def __init__(self, textures: Textures) -> None:
        self._model = model = textures.model
        boxes = np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))
        self._skybox = _faces(textures.images(boxes[0])[0]) if len(boxes) else None
        self._panorama = _panorama(self._skybox) if self._skybox else np.zeros(3)

    def scene(self, data: mujoco.MjData, lights: Array, ignore: Collection[str], fog: bool) -> Scene:
        """`lights` is a row of a table of lights."""
        model, has_lights = self._model, bool(lights["active"].any())
        headlight, extent = model.vis.headlight, model.stat.extent
        phong = PhongScene(ambient=np.full(3, 0 if has_lights else _UNLIT_AMBIENT))
        if headlight.active:
            phong.ambient, phong.headlight_diffuse, phong.headlight_specular = (
                np.maximum(values, 0) for values in (headlight.ambient, headlight.diffuse, headlight.specular)
            )
        if fog:
            depths = extent * model.vis.map.fogstart, extent * model.vis.map.fogend
            phong.fog = Fog(np.clip(model.vis.rgba.fog[:3], 0, 1), *depths)
        # Other fidelities have a headlight only where there is no other light, so there it counts as ambient.
        ambient = (
            phong.ambient + np.asarray(phong.headlight_diffuse) * (has_lights / 2) + lights["ambient"].sum(0)
        )
        scene = Scene(ambient=linear(ambient), phong=phong)
        if self._skybox and "skybox" not in ignore:
            scene.background, phong.skybox = self._panorama, self._skybox
            phong.sky_distance = _SKY_DISTANCE * extent * model.vis.map.zfar
            phong.haze = None if "haze" in ignore or "planes" in ignore else _haze(model, data)
        return scene


def panorama_directions(rows: int, columns: int) -> Array:
    """The direction of each texel of an equirectangular image."""
    origin = [0, 0, 0]
    down, around = ((np.arange(count) + 0.5) / count * math.pi for count in (rows, columns))
    meridian = poses.transform(poses.from_axis_angle(origin, [0, 1, 0], down), [0, 0, 1])
    return poses.transform(poses.from_axis_angle(origin, [0, 0, 1], math.pi - 2 * around), meridian[:, None])


def _haze(model: mujoco.MjModel, data: mujoco.MjData) -> Haze | None:
    grounds = np.flatnonzero((model.geom_type == PLANE) & ~model.geom_size[:, :2].any(axis=1))
    if not len(grounds):
        return None
    color, width = np.clip(model.vis.rgba.haze[:3], 0, 1), min(max(model.vis.map.haze, 0), 1)
    return Haze(color, width, data.geom_xpos[grounds[0]].copy(), data.geom_xmat[grounds[0], 2::3].copy())


def _faces(image: Image) -> list[Image]:
    height, width, _ = image.shape
    return [image] * 6 if height == width else list(image.reshape(6, width, width, -1))


def _panorama(faces: list[Image]) -> Array:
    """Faces are first averaged to about its detail, so that a star is neither lost nor spread."""
    starts = np.unique(np.linspace(0, len(faces[0]), _SKY_ROWS // 2, endpoint=False).astype(int))
    counts = np.diff(starts, append=len(faces[0]))
    sums = np.array(
        [np.add.reduceat(np.add.reduceat(face, starts, 0, np.uint32), starts, 1) for face in faces]
    )
    means = sums[..., :3] / (255 * counts[:, None, None] * counts[:, None])
    y_up = panorama_directions(_SKY_ROWS, 2 * _SKY_ROWS).reshape(-1, 3)[:, [0, 2, 1]] * [1, 1, -1]
    face = cube_faces(y_up)
    columns, rows = np.minimum(cube_places(y_up, face) * len(starts), len(starts) - 1).astype(int).T
    return np.reshape(linear(means)[face, rows, columns], (_SKY_ROWS, -1, 3))
