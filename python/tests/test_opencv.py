"""Each pixel's point, projected by OpenCV itself, lands on that pixel."""

import bitray
import cv2
import numpy as np
import pytest
from bitray import Lens, cameras, poses
from support import wall

THIN_PRISM = [-0.2, 0.05, 0.001, -0.002, 0.01, 0.02, 0.0, 0.0, 0.01, -0.003, -0.02, 0.004]


def misses_in_pixels(size, intrinsics, lens, distortion, project):
    (width, height), (fx, fy, cx, cy) = size, intrinsics
    k = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)
    renderer = bitray.Renderer(wall(), width=width, height=height, outputs=["camera_points"], backend="cpu")
    pose = poses.from_translation([[-2, 0, 0]])
    renderer.set_cameras(cameras.from_intrinsics(pose, k, width=width, height=height))
    renderer.set_lens(lens)
    points = renderer.render()["camera_points"].numpy()[0].astype(float)
    seen = np.isfinite(points[..., 0])
    forward, left, up = points[seen].T
    in_opencv_frame = np.stack([-left, -up, forward], axis=-1)[None]
    places, _ = project(in_opencv_frame, np.zeros(3), np.zeros(3), k, np.array(distortion))
    return np.linalg.norm(places.reshape(-1, 2) - np.argwhere(seen)[:, ::-1], axis=1)


@pytest.mark.parametrize(
    ("size", "intrinsics", "distortion"),
    [
        ((640, 480), (500, 470, 331.5, 229.2), [-0.3, 0.09, 0.002, -0.001]),
        ((640, 480), (517.3, 516.5, 318.6, 255.3), [0.2624, -0.9531, -0.0054, 0.0026, 1.1633]),
        ((320, 288), (252, 252.1, 163, 167), [5.1, 3.3, 0.0001, -0.0002, 0.17, 5.43, 4.98, 0.9]),
        ((320, 240), (260, 258, 161, 118), THIN_PRISM),
        ((320, 240), (260, 258, 161, 118), [*THIN_PRISM, 0.06, -0.1]),
    ],
)
def test_the_standard_model(size, intrinsics, distortion):
    misses = misses_in_pixels(size, intrinsics, Lens.opencv(distortion), distortion, cv2.projectPoints)
    assert len(misses) == size[0] * size[1]
    assert misses.max() < 0.01


def test_the_fisheye_model():
    distortion = [0.003482, 0.000715, -0.002053, 0.000203]
    lens, intrinsics = Lens.fisheye(distortion, 195), (190.978, 190.973, 254.932, 256.897)
    misses = misses_in_pixels((512, 512), intrinsics, lens, distortion, cv2.fisheye.projectPoints)
    # The corners look past the wall.
    assert len(misses) > 0.9 * 512 * 512
    assert misses.max() < 0.01
