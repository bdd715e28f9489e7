"""Frames and animations as PNG and EXR files."""

import base64
import json

import bitray
import numpy as np
import PIL.Image
import pytest
from support import command, facing_wall, wall_renderer, write_hdr


@pytest.fixture
def slide(tmp_path):
    """A triangle across the plane x = 0, and a clip in which it retreats 4 m in a second."""
    corners, times, places = [0, -99, -99, 0, -99, 99, 0, 99, 0], [0, 1], [0, 0, 0, 4, 0, 0]
    data = np.array(corners + times + places, "<f4").tobytes()
    accessors = [
        {"bufferView": 0, "componentType": 5126, "byteOffset": 4 * start, "count": count, "type": kind}
        for start, count, kind in [(0, 3, "VEC3"), (9, 2, "SCALAR"), (11, 2, "VEC3")]
    ]
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{"name": "retreat", "channels": [channel], "samplers": [{"input": 1, "output": 2}]}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": f"data:;base64,{base64.b64encode(data).decode()}"}],
    }
    (tmp_path / "slide.gltf").write_text(json.dumps(document))
    return tmp_path / "slide.gltf"


def test_saved_images_hold_the_frames_bits(backend, tmp_path):
    renderer = wall_renderer(backend, [2, 3, 4], height=5, outputs=["rgb", "radiance", "depth"])
    renderer.set_outputs(["depth"], 0)
    renderer.set_exposure([1, 2, 7])
    frame = renderer.render()
    frame.save(tmp_path / "a.PNG", camera=1)
    frame.save(str(tmp_path / "a.exr"), camera=2)
    frame.save(tmp_path / "depth.exr", "depth")
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / "a.PNG"), frame["rgb"].numpy()[0])
    np.testing.assert_array_equal(bitray.load_panorama(tmp_path / "a.exr"), frame["radiance"].numpy()[1])
    np.testing.assert_allclose(bitray.load_panorama(tmp_path / "depth.exr"), 2, rtol=1e-5)


def test_an_image_that_cannot_be_saved_says_why(tmp_path):
    frame = wall_renderer("cpu", outputs=["rgb", "depth", "instance"]).render()
    for name, arguments, error, message in [
        ("a.jpg", {}, bitray.InputError, r"end in that"),
        ("a.png", {"output": "depth"}, bitray.InputError, r"\.exr"),
        ("a.exr", {}, bitray.InputError, "no radiance"),
        ("a.png", {"output": "instance"}, bitray.InputError, "no image file"),
        ("a.png", {"camera": 2}, bitray.InputError, "camera 2"),
        ("no/a.png", {}, bitray.FileError, "cannot write"),
    ]:
        with pytest.raises(error, match=message):
            frame.save(tmp_path / name, **arguments)
    assert not list(tmp_path.iterdir())


def test_an_animation_gives_its_clips_and_scenes(slide):
    animation = bitray.load_animation(slide.read_bytes())
    assert animation.clips == (bitray.Clip("retreat", 1),)
    assert animation.scene_at(0.25, "retreat").bounds()[:, 0].tolist() == pytest.approx([1, 1], abs=1e-3)
    for clip in "walk", 1, -1:
        with pytest.raises(bitray.InputError, match="retreat"):
            animation.scene_at(0, clip)


def test_each_file_of_a_sequence_shows_its_time(slide, backend, tmp_path):
    settings = {"outputs": ["depth"], "cameras": facing_wall([2, 5]), "backend": backend}
    paths = bitray.render_animation(slide, tmp_path / "a/b", frames=range(1, 3), fps=4, **settings)
    assert [path.stem for path in paths] == [
        f"depth_cam0{camera}_000{n}" for n in (1, 2) for camera in (0, 1)
    ]
    assert [bitray.load_panorama(path).mean() for path in paths] == pytest.approx([3, 6, 4, 7])


def test_a_sequence_reports_its_samples_and_can_be_stopped(slide, tmp_path):
    calls, settings = [], {"integrator": "path", "spp": 2, "width": 4, "height": 4, "backend": "cpu"}
    bitray.render_animation(slide, tmp_path, fps=2, progress=lambda *call: calls.append(call), **settings)
    assert calls[-1] == (3 * 4 * 4 * 2,) * 2
    with pytest.raises(ZeroDivisionError):
        bitray.render_animation(slide, tmp_path, frames=range(10**9), progress=lambda *_: 1 / 0, **settings)


def test_a_sequence_equals_the_command_lines(slide, tmp_path):
    sky = write_hdr(tmp_path / "sky.hdr", [1, 0.5, 0.25])
    options = "--frames 0..3 --fps 2 --size 12x8 --integrator path --spp 4 --seed 3 --outputs rgb,radiance"
    done = command("render", slide, *options.split(), "--environment", sky, "--out", tmp_path / "cli")
    assert done.returncode == 0, done.stderr
    settings = {"width": 12, "height": 8, "integrator": "path", "spp": 4, "outputs": ["rgb", "radiance"]}
    paths = bitray.render_animation(slide, tmp_path / "own", fps=2, seed=3, environment=sky, **settings)
    assert len(paths) == 6
    assert all(path.read_bytes() == (tmp_path / "cli" / path.name).read_bytes() for path in paths)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"frames": range(0, 9, 2)}, "step of 1"),
        ({"frames": range(-1, 2)}, "frames"),
        ({"fps": 0}, "frame rate"),
        ({"outputs": ["flow_backward"]}, "no optical flow"),
        ({"outputs": ["rgb", "instance"]}, "no image file"),
    ],
)
def test_a_bad_sequence_writes_nothing(slide, tmp_path, keywords, message):
    with pytest.raises(bitray.InputError, match=message):
        bitray.render_animation(slide, tmp_path / "out", backend="cpu", **keywords)
    assert not list(tmp_path.glob("out/*"))
