import bitray
import numpy as np
import pytest
from support import import_or_skip

mujoco = import_or_skip("mujoco")
from bitray.mujoco import Worlds, convert  # noqa: E402

SHAPES = """
<mujoco>
  <asset>
    <hfield name="hill" nrow="3" ncol="4" size=".4 .3 .3 .1" elevation="0 1 0 2  3 0 1 0  0 2 0 1"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="1 0 0" rgb2="0 0 1" width="64" height="64"/>
    <texture type="skybox" builtin="gradient" rgb1="0 1 0" rgb2="1 0 0" width="32" height="192"/>
    <texture name="die" type="cube" builtin="gradient" rgb1="0 1 0" rgb2="1 0 0" width="32" height="192"/>
    <material name="tiles" texture="tiles" texuniform="true"/>
    <material name="die" texture="die"/>
  </asset>
  <worldbody>
    <light pos="0 0 3"/>
    <camera name="front" pos="0 -3 1.5" xyaxes="1 0 0 0 .4 1" fovy="40"/>
    <camera name="calibrated" pos="0 -3 1.5" xyaxes="1 0 0 0 .4 1" resolution="96 64"
      sensorsize=".009 .006" focal=".008 .007" principal=".001 -.0005"/>
    <geom name="floor" type="plane" size="3 3 1" material="tiles"/>
    <geom type="hfield" hfield="hill" pos="-1 -.6 .2"/>
    <geom name="grey" type="box" size=".1 .2 .3" pos="1.2 0 .3" rgba=".4 .4 .4 1"/>
    <geom name="unseen" size="1" rgba="1 1 1 0"/>
    <geom name="collision" size="1" group="3"/>
    <body mocap="true" pos="-1 .5 1"><geom type="ellipsoid" size=".3 .2 .1"/></body>
    <body pos="0 0 .6">
      <freejoint/>
      <camera name="riding" pos="0 -2.5 .5" xyaxes="1 0 0 0 .2 1"/>
      <geom type="capsule" size=".1 .3"/>
      <geom type="cylinder" size=".15 .2" pos=".5 0 0"/>
      <geom type="sphere" size=".2" pos="-.5 0 0"/>
      <geom type="box" size=".2 .1 .1" pos="0 0 .6" material="die"/>
    </body>
  </worldbody>
</mujoco>
"""
WIDTH, HEIGHT = 96, 64
SETTINGS = {"width": WIDTH, "height": HEIGHT, "outputs": ["depth", "semantic"], "backend": "cpu"}


def frustum(model, data, camera):
    """The eye, and each pixel's direction, as MuJoCo's own visualiser has them."""
    view, scene = mujoco.MjvCamera(), mujoco.MjvScene(model, 1000)
    view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, camera
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, view, mujoco.mjtCatBit.mjCAT_ALL, scene)
    eye = scene.camera[0]
    half = eye.frustum_width or (eye.frustum_top - eye.frustum_bottom) / 2 * WIDTH / HEIGHT
    u, v = np.meshgrid((np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT) + 0.5) / HEIGHT)
    x, y = (
        eye.frustum_center + (2 * u - 1) * half,
        eye.frustum_top + v * (eye.frustum_bottom - eye.frustum_top),
    )
    aside = x[..., None] * np.cross(eye.forward, eye.up) + y[..., None] * eye.up
    return data.cam_xpos[camera], eye.forward + aside / eye.frustum_near


def mj_rays(model, data, eye, directions):
    """Depths and geom ids."""
    groups, geom, hits = np.array([1, 1, 1, 0, 0, 0], np.uint8), np.zeros(1, np.int32), []
    for direction in directions.reshape(-1, 3):
        hits.append((mujoco.mj_ray(model, data, eye, direction, groups, 1, -1, geom), geom[0]))
    depth, geoms = np.array(hits).T.reshape(2, HEIGHT, WIDTH)
    return np.where(geoms < 0, np.inf, depth), geoms.astype(np.int32).view(np.uint32)


def compare(frame, row, expected):
    """The share of pixels with the same geom, and the errors of depth among the hits of those."""
    (depth, geoms), same = expected, frame["semantic"].numpy()[row] == expected[1]
    hits = same & (geoms != bitray.MISS)
    return same.mean(), np.abs(frame["depth"].numpy()[row][hits] - depth[hits])


def test_every_shape_and_camera_agrees_with_mj_ray():
    model = mujoco.MjModel.from_xml_string(SHAPES)
    states = [mujoco.MjData(model) for _ in range(2)]
    states[1].qpos[:] = [0.2, 0.1, 0.8, 0.9, 0.1, 0.3, 0.1]
    states[1].mocap_pos[0] = [0.9, 0.5, 1.1]
    for state in states:
        mujoco.mj_forward(model, state)
    worlds = Worlds(model, 2, **SETTINGS)
    worlds.update(states)
    frame = worlds.renderer.render()
    assert len(np.unique(frame["semantic"].numpy())) == model.ngeom - 2 + 1
    for row, (state, camera) in enumerate((state, camera) for state in states for camera in range(3)):
        agreement, errors = compare(frame, row, mj_rays(model, state, *frustum(model, state, camera)))
        assert agreement > 0.9995
        assert errors.max() < 1e-3


def test_quaternions_pose_geoms_as_matrices_do():
    geom = '<geom type="box" size=".1 .2 .4"/>'
    body = f'<body euler="20 40 70"><freejoint/>{geom}</body><camera pos="0 0 2"/>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{body}</worldbody></mujoco>")
    state, worlds = mujoco.MjData(model), Worlds(model, 1, **SETTINGS)
    mujoco.mj_forward(model, state)
    expected = worlds.renderer.render()["depth"].numpy()
    worlds.set_state(state.geom_xpos[None], state.xquat[None, 1:])
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(worlds.renderer.render()["depth"].numpy(), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("housing", "depth"),
    [
        ('size=".1"', 2),
        ('type="mesh" mesh="gem"', 2),
        ('type="plane" size="1 1 1" pos="0 0 -1" euler="180 0 0"', 1),
    ],
)
def test_a_camera_sees_through_back_faces_but_for_a_planes(housing, depth):
    gem = '<asset><mesh name="gem" vertex="1 1 1  1 -1 -1  -1 1 -1  -1 -1 1"/></asset>'
    world = f'<camera/><geom {housing}/><geom type="plane" size="9 9 1" pos="0 0 -2"/>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{gem}<worldbody>{world}</worldbody></mujoco>")
    np.testing.assert_allclose(
        Worlds(model, 1, **SETTINGS).renderer.render()["depth"].numpy(), depth, rtol=1e-6
    )


def test_the_panda_agrees_with_mj_ray(data):
    spec = mujoco.MjSpec.from_file(str(data / "robots/panda_mjcf/scene.xml"))
    spec.worldbody.add_camera(pos=[1.1, -0.7, 0.8], xyaxes=[0.6, 0.8, 0, -0.2, 0.15, 1], fovy=50)
    model, random = spec.compile(), np.random.default_rng(0)
    states = [mujoco.MjData(model) for _ in range(3)]
    for state in states:
        state.qpos[:] = model.key_qpos[0] + random.uniform(-0.5, 0.5, model.nq) * (np.arange(model.nq) < 7)
        mujoco.mj_forward(model, state)
    worlds = Worlds(model, 3, **SETTINGS)
    worlds.update(states)
    frame = worlds.renderer.render()
    for row, state in enumerate(states):
        expected = mj_rays(model, state, *frustum(model, state, 0))
        # MuJoCo's floor is endless.
        expected[1][expected[0] > 30] = bitray.MISS
        frame["semantic"].numpy()[row][frame["depth"].numpy()[row] > 30] = bitray.MISS
        agreement, errors = compare(frame, row, expected)
        assert len(np.unique(expected[1])) > 15
        assert agreement > 0.9995
        assert errors.max() < 1e-4


def test_colours_textures_lights_and_the_sky():
    model = mujoco.MjModel.from_xml_string(SHAPES)
    converted = convert(model)
    assert [light.kind for light in converted.scene.lights] == ["spot"]
    # The default headlight has an ambient 0.1 and a diffuse 0.4, and sRGB's 0.3 is linear 0.0732.
    np.testing.assert_allclose(converted.scene.ambient, 0.0732, atol=1e-4)
    assert [view.name for view in converted.scene.viewpoints] == ["front", "calibrated", "riding"]
    eyes_and_targets = {
        "grey": ([1.2, 0, 1], [1.2, 0, 0]),
        "tile": ([2.5, 2.5, 1], [2.5, 2.5, 0]),
        "next tile": ([1.5, 2.5, 1], [1.5, 2.5, 0]),
        "zenith": ([2, 2, 1], [2, 2, 2]),
        "nadir": ([5, 5, 1], [5, 5, 0]),
        "die, +y": ([0, 1, 1.2], [0, 0, 1.2]),
        "die, -y": ([0, -1, 1.2], [0, 0, 1.2]),
    }
    renderer = Worlds(model, 1, free_cameras=7, width=1, height=1, fidelity="medium", backend="cpu").renderer
    renderer.set_cameras(bitray.cameras.look_at(*zip(*eyes_and_targets.values(), strict=True), 1))
    grey, tile, next_tile, *ends = renderer.render()["rgb"].numpy()[:, 0, 0, :3].tolist()
    assert grey == [102] * 3
    assert sorted([tile, next_tile]) == [[0, 0, 255], [255, 0, 0]]
    np.testing.assert_allclose(ends, [[0, 255, 0], [255, 0, 0]] * 2, atol=8)


def test_bad_requests_are_named():
    model = mujoco.MjModel.from_xml_string(SHAPES)
    with pytest.raises(bitray.InputError, match="wrist"):
        Worlds(model, 1, cameras=["wrist"])
    with pytest.raises(bitray.InputError, match="geom_xpos"):
        Worlds(model, 1, backend="cpu").set_state(np.zeros((1, 2, 3)), np.zeros((1, 2, 9)))
    with pytest.raises(bitray.InputError, match="free_cameras"):
        Worlds(mujoco.MjModel.from_xml_string("<mujoco/>"), 1)
