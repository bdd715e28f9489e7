import bitray
import numpy as np
import pytest
from bitray import Lens, RayTable, cameras, poses, variations
from support import facing_wall, wall_renderer


def test_lenses_put_each_pixel_where_their_models_say(backend):
    renderer = wall_renderer(backend, [2] * 5, outputs=["camera_points"])
    k = [[9, 0, 3.2], [0, 8, 3.9], [0, 0, 1]]
    renderer.set_cameras(
        cameras.from_intrinsics(poses.from_translation([[-2, 0, 0]] * 5), k, width=8, height=8)
    )
    lenses = [
        Lens.opencv([[-0.2, 0, 0, 0, 0]]),
        Lens.fisheye([0.1, 0, 0, 0], 180),
        Lens.equirectangular(80, 40),
    ]
    for camera, lens in enumerate([*lenses, Lens.orthographic(4, 2)]):
        renderer.set_lens(lens, camera)
    forward, left, up = np.moveaxis(renderer.render()["camera_points"].numpy(), -1, 0)
    x, y, columns = -left / forward, -up / forward, np.tile(np.arange(8.0), (8, 1))
    radius = np.hypot(x, y)
    angle = np.arctan(radius[1])
    found = [
        9 * x[0] * (1 - 0.2 * radius[0] ** 2) + 3.2,
        9 * x[1] / radius[1] * angle * (1 + 0.1 * angle**2) + 3.2,
        np.degrees(np.arctan(x[2])) / 10 + 3.5,
        3.5 - 2 * left[3],
        9 * x[4] + 3.2,
    ]
    np.testing.assert_allclose(found, [columns] * 5, atol=1e-3)


@pytest.mark.parametrize(
    "table",
    [
        RayTable.raster(4, 2, 80, 20),
        RayTable.from_angles([30, 10, -10, -30], [[5], [-5]]),
        RayTable.rosette(4, 2, 70),
        RayTable.spinning([5, -5], 4),
        RayTable(RayTable.spinning_even(2, 4, 5, -5).directions, origins=np.full((2, 4, 3), 0.5)),
    ],
)
def test_a_lidar_measures_along_its_rays(table):
    renderer = wall_renderer("cpu", [2], width=4, height=2, outputs=["range"], far=50)
    renderer.set_lens(table)
    forward, distance = table.directions[..., 0], 2 if table.origins is None else 1.5
    expected = np.where(forward > 0.1, distance / forward, np.inf)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(renderer.render()["range"].numpy()[0], expected, rtol=1e-5)
    with pytest.raises(bitray.InputError, match=r"directions has the shape \(2, 4, 3\)"):
        wall_renderer("cpu").set_lens(table)


def test_a_rolling_shutter_sees_each_row_later(backend):
    renderer = wall_renderer(backend, [2], rolling_shutter=bitray.RollingShutter("rows", 8))
    renderer.set_cameras(facing_wall([10]), open=facing_wall([2]))
    np.testing.assert_allclose(renderer.render()["depth"].numpy()[0, :, 3], 2.5 + np.arange(8), rtol=1e-5)


def test_noise_has_its_size_and_can_be_replayed_in_another_batch(backend):
    first, second = (wall_renderer(backend, distances, width=64, height=64) for distances in ([2, 2], [2]))
    for renderer in first, second:
        renderer.set_noise(bitray.Noise(range=0.01))
        renderer.set_seed(5)
    first.render()
    depth = first.render()["depth"].numpy()
    assert 0.007 < depth.std() < 0.01
    assert first.frame_number == 2
    second.frame_number = 1
    second.set_streams(1)
    assert np.array_equal(second.render()["depth"].numpy()[0], depth[1])
    assert not np.array_equal(depth[0], depth[1])


def test_each_camera_has_its_own_look_light_and_sky(backend):
    def colours():
        return renderer.render()["rgb"].numpy()[:, 4, 4, :3].tolist()

    renderer = wall_renderer(backend, fidelity="low")
    renderer.define_looks([variations.Group(classes=[7])], [bitray.Material.matte([0, 0, 1])])
    renderer.set_looks(variations.looks(color=[[[0.5, 1, 1]], [[1, 1, 1]]], material=[[-1], [0]]))
    assert colours() == [[188, 0, 0], [0, 0, 255]]

    renderer.set_fidelity("high")
    renderer.set_atmospheres(variations.atmospheres(ambient=np.zeros((2, 3))))
    renderer.set_light_changes(variations.light_changes(intensity=[[[1, 1, 1]], [[0, 0, 0]]]))
    assert [max(colour) > 0 for colour in colours()] == [True, False]

    renderer.set_clip(0, 1)
    renderer.set_environment(bitray.Scene(background=[0, 1, 0]), 1)
    renderer.set_atmospheres(variations.atmospheres(exposure=[1, 0.5]))
    assert colours() == [[0, 0, 0], [0, 188, 0]]
    with pytest.raises(bitray.InputError, match=r"\(1, 2, 7\), but must be \(2, n, 7\)"):
        renderer.set_looks(np.ones((1, 2, 7)))


def test_a_urdf_robot_follows_its_mimic_joint(tmp_path):
    link = '<link name="{}"><visual><geometry><box size="1 3 3"/></geometry></visual></link>'
    joint = '<joint name="{0}" type="prismatic"><parent link="{1}"/><child link="{0}"/>{2}</joint>'
    slides = joint.format("arm", "base", '<limit lower="-2" upper="1"/>')
    follows = joint.format("tip", "arm", '<mimic joint="arm" multiplier="2" offset="-0.5"/>')
    path = tmp_path / "slider.urdf"
    path.write_text(
        f'<robot name="slider">{"".join(map(link.format, ["base", "arm", "tip"]))}{slides}{follows}</robot>'
    )
    robot = bitray.load_robot(path)
    assert robot.joints == [bitray.RobotJoint("arm", 1, (-2, 1))]
    assert all(part.visual is None for part in bitray.load_robot(path, geometry="collision").asset.parts)

    renderer = wall_renderer("cpu", [6, 6], overlays=2, slots_per_overlay=3)
    renderer.spawn(range(2), robot.asset)
    renderer.set_overlays([[0], [1]])
    renderer.set_joints(robot.expand([[0], [-1]]))
    np.testing.assert_allclose(renderer.render()["depth"].numpy()[:, 4, 4], [5, 2], rtol=1e-5)
