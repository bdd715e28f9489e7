import math
import pickle
import sys
import types

import bitray
import numpy as np
import PIL.ImageShow
import pytest
from bitray import cameras, poses, rng
from support import ROOT, wall_renderer

QUARTER_TURN = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]


def test_rotations_agree_and_broadcast():
    for batch in (
        poses.from_quaternion([[1, 2, 3]] * 5, [2, 0, 0, 2], order="wxyz"),
        poses.from_quaternion([1, 2, 3], [[0, 0, 2, 2]] * 5, order="xyzw"),
        poses.from_axis_angle([1, 2, 3], [0, 0, 9], np.full(5, math.pi / 2)),
        poses.looking_at([1, 2, 3], [[1, 7, 3]] * 5),
    ):
        assert batch.dtype == np.float32
        np.testing.assert_allclose(batch, [QUARTER_TURN] * 5, atol=1e-6)
    with pytest.raises(bitray.InputError, match="broadcast"):
        poses.looking_at(np.zeros((2, 3)), np.ones((3, 3)))


def test_poses_compose_as_matrices_do():
    random = np.random.default_rng(0)
    a, b = poses.from_quaternion(random.normal(size=(2, 6, 3)), random.normal(size=(2, 6, 4)), order="wxyz")
    a4, b4 = (np.concatenate([each, [[[0, 0, 0, 1]]] * 6], axis=1) for each in (a, b))
    np.testing.assert_allclose(poses.compose(a4, b.reshape(6, 12)), (a4 @ b4)[:, :3], atol=1e-5)
    np.testing.assert_allclose(poses.inverse(a), np.linalg.inv(a4)[:, :3], atol=1e-5)
    np.testing.assert_allclose(poses.transform(a, [1, 2, 3]), a @ [1, 2, 3, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("convention", "from_opencv"),
    [("opencv", np.eye(3)), ("opengl", np.diag([1, -1, -1])), ("flu", [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])],
)
def test_a_marker_lands_on_the_pixel_that_k_gives(convention, from_opencv):
    k = np.array([[60, 2, 21], [0, 45, 13], [0, 0, 1]])
    pose = poses.from_quaternion([1, 2, 3], [0.3, -0.5, 0.2, 0.7], order="wxyz")
    marker = pose @ [*(from_opencv @ np.linalg.solve(k, [33, 5, 1]) * 4), 1]
    ball = bitray.Instance(bitray.Mesh.sphere(0.02), transform=poses.from_translation(marker))
    renderer = bitray.Renderer(bitray.Scene([ball]), width=40, height=30, backend="cpu")
    renderer.set_cameras(cameras.from_intrinsics(pose, k, width=40, height=30, convention=convention))
    depth = renderer.render()["depth"].numpy()[0]
    assert np.argwhere(np.isfinite(depth)).tolist() == [[5, 33]]
    assert depth[5, 33] == pytest.approx(3.98, abs=0.01)


def test_validity_and_probes():
    assert cameras.is_valid(cameras.from_fov(poses.identity(), [90, 180])).tolist() == [True, False]
    directions = bitray.probe_directions(100)
    assert directions[0].tolist() == [1, 0, 0]
    np.testing.assert_allclose(np.linalg.norm(directions, axis=1), 1, atol=1e-6)


def test_xorshift_follows_marsaglia_and_can_be_saved():
    generator, state = rng.streams(40, 3)[2], 0xAAAAAAAA + 42
    for _ in range(5):
        state ^= state << 13 & 0xFFFFFFFF
        state ^= state >> 17
        state ^= state << 5 & 0xFFFFFFFF
        assert generator.next_u32() == state
    assert pickle.loads(pickle.dumps(generator)).normal() == generator.normal()
    with pytest.raises(bitray.InputError):
        generator.uniform_int(2, 1)


def test_a_saved_generator_of_version_1_opens():
    """Its state is one integer, here the seed of Marsaglia's paper, whose next number is known."""
    saved = (ROOT / "python/tests/data/version-1-generator.pickle").read_bytes()
    assert pickle.loads(saved).next_u32() == 723471715


def test_hashed_numbers_depend_on_their_keys_alone():
    numbers = rng.hashed_uniform(3, np.arange(100)[:, None], np.arange(100))
    assert numbers[17, 4] == rng.hashed_uniform(3, 17, 4) != rng.hashed_uniform(3, 17, 4, dimension=1)
    assert np.histogram(numbers, 10, (0, 1))[0] == pytest.approx(1000, abs=120)


def test_normal_log_prob():
    expected = [-math.log(2 * math.sqrt(math.tau)) - 2, 1, 3, -1]
    np.testing.assert_allclose(rng.normal_log_prob(1, math.log(2), 5), expected, rtol=1e-6)


def test_previews(backend):
    frame = wall_renderer(backend, [2, 9], fidelity="low").render()
    assert np.asarray(frame.preview("rgb", camera=1)).tolist() == [[[255, 0, 0]] * 8] * 8
    sheet = np.asarray(frame.preview("depth"))
    near, far = sheet[0, 0], sheet[-1, -1]
    assert near[1] > 200 > 50 > far[1]
    assert frame.preview().height > 2 * len(sheet)
    assert frame._repr_png_().startswith(b"\x89PNG")


def test_show_uses_the_notebook_or_says_that_there_is_no_viewer(monkeypatch):
    frame, shown = wall_renderer("cpu").render(), []
    monkeypatch.setattr(PIL.ImageShow, "show", lambda _: False)
    with pytest.raises(bitray.UnavailableError, match="save"):
        frame.show()
    shell = types.SimpleNamespace(kernel=object())
    notebook = types.SimpleNamespace(
        get_ipython=lambda: shell, display=types.SimpleNamespace(display=shown.append)
    )
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    frame.show("depth")
    assert shown == [frame.preview("depth")]


def test_hashed_normals_are_standard_and_unrelated_across_dimensions():
    numbers = rng.hashed_normal(1, np.arange(10_000), dimension=np.arange(3)[:, None])
    np.testing.assert_allclose(np.cov(numbers), np.eye(3), atol=0.05)
