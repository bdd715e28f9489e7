"""MuJoCo's own OpenGL renderer, and how far bitray's pictures are from its."""

import os

import numpy as np
from support import import_or_skip, skip_unless_required

mujoco = import_or_skip("mujoco")
from bitray.mujoco import Worlds  # noqa: E402

SIZE = {"width": 96, "height": 72}
OUTPUTS = ["rgb", "depth", "semantic"]

STAGE = """
<mujoco>
  <visual>
    <quality offsamples="0" numslices="72" numstacks="40"/>
    <map haze=".3" zfar="20"/><rgba haze=".8 .7 .6 1"/>
  </visual>
  <statistic extent="2" center="0 0 .5"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".2 .5 .9" rgb2=".9 .3 0" width="32" height="192"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".9 .9 .8" rgb2=".1 .1 .3" width="64" height="64"/>
    <texture name="ramp" type="2d" builtin="flat" width="64" height="64"/>
    <texture name="die" type="cube" builtin="flat" width="64" height="384"/>
    <material name="floor" texture="tiles" texrepeat="2 2" texuniform="true" reflectance=".2"/>
    <material name="ramp" texture="ramp" texrepeat="2 1" specular=".2"/>
    <material name="glow" rgba=".2 .8 .4 1" emission=".6" shininess=".1"/>
    <mesh name="gem" vertex=".3 .3 .3  .3 -.3 -.3  -.3 .3 -.3  -.3 -.3 .3"/>
    <mesh name="slab" vertex="0 0 0  .8 0 0  0 .3 0  0 0 .5"/>
    <hfield name="hill" nrow="3" ncol="4" size=".4 .3 .3 .1" elevation="0 1 0 2  3 0 1 0  0 2 0 1"/>
    {assets}
  </asset>
  <worldbody>
    <light name="spot" pos="1 -1 3" dir="-.3 .3 -1" cutoff="70" ambient=".1 .1 .1" attenuation="1 .05 .02"/>
    <camera name="front" pos=".4 -2.4 1.2" xyaxes="1 .1 0 0 .3 1" fovy="50"/>
    <geom name="floor" type="plane" size="{floor} .05" material="floor"/>
    {world}
  </worldbody>
  {more}
</mujoco>
"""


def staged(world, *, assets="", more="", floor="0 0"):
    """A model on a lit stage, and its state. Two of its textures tell every place and every face apart."""
    model = mujoco.MjModel.from_xml_string(STAGE.format(world=world, assets=assets, more=more, floor=floor))
    for name in "ramp", "die":
        texels = model.tex(name).data
        rows, columns = np.indices(texels.shape[:2])
        texels[:] = np.stack([columns * 4, rows % 64 * 4, rows // 64 * 50], axis=-1)
    return model, forward(model)


def forward(model, data=None):
    data = data or mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return data


def opengl(model, width=SIZE["width"], height=SIZE["height"]):
    if os.environ.get("MUJOCO_GL") != "osmesa":
        skip_unless_required("osmesa", "libOSMesa is not installed")
    return mujoco.Renderer(model, height, width)


def shoot(renderer, data, camera=0, options=None, edit=lambda scene: None):
    """The colour, the depth and the segmentation of either library's `Renderer`."""
    renderer.update_scene(data, camera, options)
    edit(renderer.scene)
    color = renderer.render()
    renderer.enable_depth_rendering()
    depth = renderer.render()
    renderer.enable_segmentation_rendering()
    segments = renderer.render()
    renderer.disable_segmentation_rendering()
    return color, depth, segments


def rows_of(worlds):
    """The same for each row of the worlds' next frame."""
    frame = worlds.renderer.render()
    depths = np.minimum(frame["depth"].numpy(), worlds.renderer.settings.far)
    return list(
        zip(frame["rgb"].numpy()[..., :3], depths, worlds.labels.segmentation(frame["semantic"]), strict=True)
    )


def worlds_of(model, count=1, **options):
    return Worlds(model, count, **{**SIZE, "outputs": OUTPUTS, "backend": "cpu", **options})


def assert_alike(actual, expected, color=1.5):
    """Colour errs by so many steps of 255 on average, and 99.5% of the pixels have the same geometry."""
    assert np.abs(actual[0].astype(int) - expected[0]).mean() <= color
    is_same = np.isclose(actual[1], expected[1], rtol=0.01) & (actual[2] == expected[2]).all(axis=-1)
    assert is_same.mean() >= 0.995


def assert_as_opengl(model, data, worlds=None, color=1.5):
    """Every camera of the model agrees. Returns MuJoCo's pictures."""
    worlds = worlds or worlds_of(model)
    worlds.update([data])
    with opengl(model) as renderer:
        expected = [shoot(renderer, data, camera) for camera in range(model.ncam)]
    for row, view in zip(rows_of(worlds), expected, strict=True):
        assert_alike(row, view, color)
    return expected
