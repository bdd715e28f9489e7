import bitray
import numpy as np
import pytest
from bitray import poses
from support import assert_depths, facing_wall, wall, wall_renderer

CUBE = bitray.Instance(bitray.Mesh.cuboid([1, 1, 1]), [bitray.Material.matte([0, 1, 0])], semantic=9)


def centre(frame, output):
    return frame[output].numpy()[:, 4, 4].tolist()


def test_each_output_has_its_type_and_value(backend):
    outputs = ["rgb", "rgb_float", "depth", "instance", "semantic", "normals", "probe_distance"]
    frame = wall_renderer(backend, outputs=outputs, fidelity="low", probes=3).render()
    assert list(frame) == outputs
    assert [frame[name].dtype for name in ("rgb", "depth", "instance")] == [np.uint8, np.float32, np.uint32]
    assert_depths(frame["depth"], [2, 3])
    assert centre(frame, "rgb") == [[255, 0, 0, 255]] * 2
    assert (centre(frame, "instance"), centre(frame, "semantic")) == ([0, 0], [7, 7])
    np.testing.assert_allclose(centre(frame, "normals"), [[-1, 0, 0]] * 2, atol=1e-6)
    np.testing.assert_allclose(frame["probe_distance"].numpy()[:, 0], [2, 3], rtol=1e-6)
    with pytest.raises(KeyError, match="no 'range'"):
        frame["range"]


def test_cameras_have_their_own_scenes_outputs_and_exposures(backend):
    renderer = wall_renderer(backend, [2, 3, 4], outputs=["rgb", "depth", "semantic"], fidelity="low")
    renderer.set_scene(wall(semantic=70_000), cameras=2)
    renderer.set_outputs(["rgb", "semantic"], cameras=[False, True, False])
    renderer.set_exposure([1, 0.5, 0])
    frame = renderer.render()
    assert frame.cameras("depth") == [0, 2]
    assert_depths(frame["depth"], [2, 4])
    assert centre(frame, "semantic") == [7, 7, 70_000]
    assert [red for red, *_ in centre(frame, "rgb")] == [255, 188, 0]


def test_resizing_and_clipping_leave_earlier_frames_as_they_were(backend):
    renderer = wall_renderer(backend)
    before = renderer.render()
    renderer.resize(width=5, cameras=3)
    renderer.set_camera(facing_wall([9]), 2)
    renderer.set_clip(0, 5)
    after = renderer.render()
    assert (before["depth"].shape, after["depth"].shape) == ((2, 8, 8), (3, 8, 5))
    assert_depths(before["depth"], [2, 3])
    assert_depths(after["depth"], [2, 3, np.inf])


def test_flow_follows_the_last_frame_the_given_one_and_resets(backend):
    renderer = wall_renderer(backend, [2, 2], outputs=["flow_backward"])
    renderer.render()
    renderer.set_cameras(facing_wall([2, 2], left=0.5))
    renderer.reset(1)
    np.testing.assert_allclose(centre(renderer.render(), "flow_backward"), [[-1, 0], [0, 0]], atol=1e-4)
    renderer.set_cameras(facing_wall([2, 2]), previous=facing_wall([2, 2], left=1))
    np.testing.assert_allclose(centre(renderer.render(), "flow_backward"), [[2, 0]] * 2, atol=1e-4)


def test_each_world_sees_its_own_mover(backend):
    renderer = wall_renderer(backend, [4, 4], outputs=["depth", "instance"], overlays=2, slots_per_overlay=3)
    first, second = renderer.spawn(range(2), CUBE)
    renderer.set_overlays([[0], [1]])
    renderer.set_base(poses.from_translation([[-1, 0, 0], [-2, 0, 0]]))
    frame = renderer.render()
    assert centre(frame, "depth") == pytest.approx([2.5, 1.5])
    assert [renderer.ids().source(found) for found in centre(frame, "instance")] == [(0, 0), (1, 0)]

    renderer.set_scale([2, 1, 1], first)
    renderer.despawn(second)
    assert centre(renderer.render(), "depth") == pytest.approx([2, 4])
    with pytest.raises(bitray.HandleError, match="despawned"):
        renderer.set_base(np.eye(4), second)


def test_joints_parts_and_replacement(backend):
    slider = bitray.Asset([bitray.Part(), bitray.Part(CUBE, parent=0, joint="prismatic", axis=[-1, 0, 0])])
    renderer = wall_renderer(backend, [4], overlays=1, slots_per_overlay=2)
    placement = renderer.spawn(0, slider)
    renderer.set_overlays(0)
    renderer.set_joints([[1.5]])
    assert centre(renderer.render(), "depth") == pytest.approx([2])
    renderer.set_part_poses(poses.from_translation([[[-1, 0, 0], [-2, 0, 0]]]))
    assert centre(renderer.render(), "depth") == pytest.approx([1.5])
    assert [renderer.replace(placement, CUBE)] == renderer.placements()
    assert centre(renderer.render(), "depth") == pytest.approx([2.5])


def test_blur_mixes_the_samples(backend):
    renderer = wall_renderer(backend, [4], blur=2, fidelity="low", overlays=1, slots_per_overlay=1)
    renderer.spawn(0, CUBE)
    renderer.set_overlays(0)
    renderer.set_base(poses.from_translation([-2, 4, 0]), open=poses.from_translation([-2, -4 / 3, 0]))
    assert centre(renderer.render(), "rgb") == [[188, 188, 0, 255]]
    renderer.set_sample_poses(poses.from_translation([[-2, 0, 0], [-2, 0, 0]]))
    assert centre(renderer.render(), "rgb") == [[0, 255, 0, 255]]


def test_a_camera_that_only_the_device_finds_bad_is_reported_once(backend):
    renderer = wall_renderer(backend, blur=1)
    opposite = facing_wall([2, 3])
    opposite[1, 3:] *= -1
    renderer.set_cameras(facing_wall([2, 3]), open=opposite)
    frame = renderer.launch()
    with pytest.raises(bitray.FaultError, match="camera 1"):
        renderer.sync()
    renderer.sync()
    assert centre(frame, "depth")[0] == pytest.approx(2)


def test_queries(backend):
    renderer = wall_renderer(backend)
    hits = renderer.cast([-3, 0, 0], [[1, 0, 0], [3, 4, 0], [-1, 0, 0]])
    assert hits.distance.tolist() == pytest.approx([3, 5, np.inf])
    assert (hits.semantic.tolist(), hits.front.tolist()) == ([7, 7, bitray.MISS], [True, True, False])
    assert renderer.occluded([-3, 0, 0], [1, 0, 0], far=[2.9, 3.1]).tolist() == [False, True]
    assert renderer.is_clear([[-1, 0, 0], [-0.4, 0, 0]], 0.5).tolist() == [True, False]
    free = renderer.sample_free_space([[-3, -1, -1], [1, 1, 1]], 50, clearance=0.5)
    assert free.shape == (50, 3)
    assert -1 < free[:, 0].max() <= -0.5


def test_renderers_of_a_backend_share_a_library():
    first = bitray.Renderer(wall(), backend="cpu")
    uploaded = first.device.library_usage().uploaded_bytes
    second = bitray.Renderer(wall(), backend="cpu")
    assert second.device is first.device
    assert second.device.library_usage().uploaded_bytes == uploaded
    assert bitray.open_device("auto") is bitray.open_device(bitray.open_device("auto").info.backend)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: bitray.Renderer(wall(), outputs=["colour"]), bitray.InputError, '"colour".*rgb'),
        (lambda _: bitray.Renderer(wall(), width=-1), bitray.InputError, "width"),
        (lambda _: bitray.Renderer(wall(), backend="metal"), bitray.InputError, "'metal'.*cuda"),
        (lambda _: bitray.Renderer("room.glb"), bitray.InputError, "load_scene"),
        (lambda _: bitray.Renderer(wall(), width=9999, height=9999, cameras=9999), MemoryError, "GiB"),
        (lambda _: bitray.open_device(bitray.Options("cuda", 99)), bitray.UnavailableError, "cuda"),
        (lambda r: r.set_cameras(facing_wall([1])), bitray.InputError, "2 cameras, but got 1"),
        (
            lambda r: r.set_cameras(np.zeros((2, 3, 4))),
            bitray.InputError,
            r"cameras has the shape \(2, 3, 4\)",
        ),
        (lambda r: r.set_cameras(facing_wall([1, np.nan])), bitray.InputError, "camera 1"),
        (lambda r: r.set_cameras([["a"] * 12] * 2), bitray.InputError, "cameras has the dtype"),
        (lambda r: r.set_scene(bitray.Scene(), [0, 2]), bitray.InputError, "index 2"),
        (lambda r: r.set_joints(np.zeros((4, 2))), bitray.InputError, "4 joints"),
        (lambda r: r.set_base(np.ones((2, 4, 4))), bitray.InputError, "last row"),
        (lambda r: r.spawn([2, 0], CUBE), bitray.OverlayFullError, "overlay 0"),
        (lambda r: r.set_scene(bitray.open_device("oracle").load(wall())), bitray.HandleError, "device"),
    ],
)
def test_a_bad_call_names_its_fault_and_changes_nothing(call, error, message):
    renderer = wall_renderer("cpu", overlays=3, slots_per_overlay=5)
    placements = renderer.spawn(range(2), bitray.quadrotor())
    with pytest.raises(error, match=message):
        call(renderer)
    assert renderer.placements() == placements
    assert_depths(renderer.render()["depth"], [2, 3])
