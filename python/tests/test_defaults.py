"""What is left out, or given as other libraries hold it, is read as it was meant or is refused."""

import pickle
import warnings

import bitray
import numpy as np
import pytest
from bitray import Instance, Material, Mesh, Renderer, Scene, cameras, poses
from support import ROOT, facing_wall, lit_wall, wall, wall_renderer

BALL = Scene([Instance(Mesh.sphere(0.3, 64))])
UTM = np.array([5e5, 4.5e6, 0])


@pytest.fixture(autouse=True)
def no_stray_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def ball_aspect(renderer):
    seen = np.isfinite(renderer.render()["depth"].numpy()[0])
    return seen.any(0).sum() / seen.any(1).sum()


def at_ball(**aspect):
    return cameras.look_at([-2, 0, 0], [0, 0, 0], 70, **aspect)


@pytest.mark.parametrize(("width", "height"), [(320, 180), (180, 320)])
@pytest.mark.parametrize(
    "make",
    [
        at_ball,
        lambda: cameras.from_fov(poses.from_translation([[-2, 0, 0]]), 70),
        lambda: bitray.default_cameras(BALL),
        lambda: bitray.default_cameras(BALL, 3, fov=90)[:1],
        lambda: [at_ball()],
        lambda: np.stack([at_ball()]),
        lambda: np.tile(at_ball(), (1, 1)),
        lambda: at_ball() + np.float32([0.1, *[0] * 11]),
        lambda: pickle.loads(pickle.dumps(at_ball())),
    ],
)
def test_pixels_are_square_in_any_image_and_after_a_resize(make, width, height):
    renderer = Renderer(BALL, width=width, height=height, outputs=["depth"], backend="cpu")
    renderer.set_cameras(make())
    assert ball_aspect(renderer) == pytest.approx(1, abs=0.04)
    renderer.resize(width=height, height=width)
    assert ball_aspect(renderer) == pytest.approx(1, abs=0.04)


def test_pixels_stretch_if_asked_and_a_plain_copy_is_warned_of():
    renderer = Renderer(BALL, width=320, height=160, outputs=["depth"], backend="cpu")
    renderer.set_cameras(at_ball(aspect=1))
    assert ball_aspect(renderer) == pytest.approx(2, abs=0.1)
    with pytest.warns(bitray.UsageWarning, match="aspect=320/160") as caught:
        renderer.set_cameras(np.array(at_ball()))
    assert caught[0].filename == __file__


def test_forgotten_cameras_and_overlays_are_named():
    with pytest.warns(bitray.UsageWarning, match="camera 0 was never set"):
        Renderer(wall(), backend="cpu").render()
    renderer = wall_renderer("cpu", overlays=3, slots_per_overlay=5)
    renderer.spawn(0, bitray.quadrotor())
    with pytest.warns(bitray.UsageWarning, match="no camera sees what was spawned"):
        renderer.render()


def test_each_camera_sees_its_own_overlay():
    renderer = wall_renderer("cpu", overlays=2, slots_per_overlay=1, outputs=["instance"])
    renderer.spawn(range(2), Instance(Mesh.cuboid([1, 99, 99])))
    assert np.unique(renderer.render()["instance"].numpy(), axis=None).tolist() == [1, 2]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int32", "int64", "float32"])
def test_flags_are_read_as_a_mask_or_refused(dtype):
    renderer = wall_renderer("cpu", distances=[2] * 8, outputs=["depth"])
    done = np.eye(8, dtype=dtype)[5]
    if done.itemsize > 1:
        with pytest.raises(bitray.InputError, match="bool"):
            renderer.set_scene(Scene(), done)
    else:
        renderer.set_scene(Scene(), done)
        assert np.isinf(renderer.render()["depth"].numpy()).all((1, 2)).tolist() == done.astype(bool).tolist()


def test_spawn_takes_a_mask_and_tables_must_not_be_transposed():
    renderer = wall_renderer("cpu", overlays=8, slots_per_overlay=5)
    mask = np.arange(8) > 0
    assert [it.overlay for it in renderer.spawn(mask.tolist(), bitray.quadrotor())] == list(range(1, 8))
    renderer.spawn(~mask, bitray.quadrotor())
    with pytest.raises(bitray.InputError, match="bool"):
        renderer.spawn(True, bitray.quadrotor())
    renderer.set_joints(np.zeros((8, 4)))
    with pytest.raises(bitray.InputError, match="4 joints"):
        renderer.set_joints(np.zeros((4, 8)))
    with pytest.raises(bitray.InputError, match="5 parts"):
        renderer.set_part_poses(np.tile(poses.identity(), (5, 8, 1, 1)))


@pytest.mark.parametrize(
    "color", [np.uint8([200, 30, 90, 255]), np.uint8([200, 30, 90]), np.uint16([200, 30, 90]) * 257]
)
def test_integer_vertex_colours_are_what_the_screen_shows(color):
    mesh = Mesh.plane([9, 9])
    mesh.colors = np.tile(color, (4, 1))
    renderer = Renderer(Scene([Instance(mesh)]), fidelity="low", backend="cpu")
    renderer.set_cameras(cameras.look_at([0, 0, 2], [0, 0, 0], 50))
    assert renderer.render()["rgb"].numpy()[0, 32, 32, :3].tolist() == [200, 30, 90]
    mesh.colors = np.tile([200, 30, 90], (4, 1))
    with pytest.raises(bitray.Error, match="uint8"):
        Scene([Instance(mesh)]).validate()


@pytest.mark.parametrize(
    "call",
    [
        lambda: poses.from_translation(UTM),
        lambda: poses.from_quaternion(UTM, [1, 0, 0, 0], order="wxyz"),
        lambda: cameras.from_fov(np.c_[np.eye(3), UTM], 60),
        lambda: cameras.look_at(UTM, UTM + 1, 60),
        lambda: Scene([Instance(Mesh(np.eye(3) + UTM, [[0, 1, 2]]))]).validate(),
        lambda: Scene([Instance(Mesh.plane([1, 1]), transform=np.c_[np.eye(3), UTM])]).validate(),
        lambda: wall_renderer("cpu").set_cameras(facing_wall([2, 3]) + np.r_[UTM, [0] * 9]),
        lambda: wall_renderer("cpu").cast(UTM, [0, 0, 1]),
        lambda: wall_renderer("cpu").is_clear(UTM, 0.1),
    ],
)
def test_float64_far_from_the_origin_is_refused(call):
    with pytest.raises(bitray.Error, match="local origin"):
        call()


def test_a_diverged_world_is_named_with_its_part():
    renderer = wall_renderer("cpu", overlays=9, slots_per_overlay=5)
    renderer.spawn(range(9), bitray.quadrotor())
    parts = np.tile(np.eye(4), (9, 5, 1, 1))
    parts[7, 3] = np.nan
    with pytest.raises(bitray.InputError, match=r"world \(overlay\) 7, .* part 3 .*NaN"):
        renderer.set_part_poses(parts)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Renderer(None),
        lambda: Renderer(wall(), width="wide"),
        lambda: Renderer(wall(), widht=3),
        lambda: bitray.load_scene(3),
        lambda: bitray.house(-1),
        lambda: bitray.rng.Xorshift32(-1),
        lambda: bitray.rng.Xorshift32().uniform("low"),
        lambda: setattr(bitray.rng.Xorshift32(), "state", 0),
        lambda: Mesh.sphere("large"),
        lambda: Scene([3]).validate(),
        lambda: poses.from_translation([[1, 2, 3], [4]]),
        lambda: wall_renderer("cpu").despawn(None),
        lambda: wall_renderer("cpu").set_seed(2**70),
        lambda: wall_renderer("cpu").render()["colour"],
        lambda: wall_renderer("cpu").render(progress=3),
    ],
)
def test_every_exception_is_bitray_s(call):
    with pytest.raises(bitray.Error):
        call()


def test_a_frame_survives_a_pickle(backend):
    frame = wall_renderer(backend).render()
    copy = pickle.loads(pickle.dumps(frame))
    assert (copy.settings, list(copy)) == (frame.settings, list(frame))
    assert all(copy.hash(name) == frame.hash(name) for name in frame)
    assert copy.preview().tobytes() == frame.preview().tobytes()


def test_a_checkpoint_opens_with_no_world():
    tracer = Renderer(lit_wall(), width=4, height=3, outputs=["radiance"], preset="offline", progressive=True)
    tracer.set_cameras(facing_wall([2]))
    expected = tracer.render()["radiance"].numpy()
    frame = bitray.open_checkpoint(tracer.checkpoint())
    assert frame.settings.spp == 256
    np.testing.assert_array_equal(frame["radiance"].numpy(), expected)
    assert bitray.open_checkpoint(ROOT / "tests/data/version-1.bitfilm")["rgb"].shape == (1, 2, 3, 4)


def share_of_first(instances, eye, **settings):
    renderer = Renderer(Scene(instances), outputs=["instance"], backend="cpu", **settings)
    renderer.set_cameras(cameras.look_at(eye, [0, 0, 0], 20))
    return (renderer.render()["instance"].numpy() == 0).mean()


def test_a_one_sided_face_is_hidden_from_behind_and_a_decal_shows_on_a_ramp():
    sheet = Instance(Mesh.plane([4, 4]), [Material(double_sided=False)])
    assert [share_of_first([sheet], [0.1, 0, z]) for z in (1, -1)] == [1, 0]
    assert share_of_first([sheet], [0.1, 0, -1], two_sided=True) == 1

    tilt = poses.from_axis_angle([0, 0, 0], [0.3, 1, 0], 0.2)
    ramp, marker = (Instance(Mesh.plane([side, side]), transform=tilt) for side in (100, 4))
    assert share_of_first([marker.laid_on(ramp), ramp], [-0.5, 0, 1]) == 1
