"""Outputs in a network's format, held to NumPy's conversions of the default ones; and flags of divergence."""

import pickle

import bitray
import numpy as np
import pytest
from PIL import Image
from support import assert_depths, facing_wall, import_or_skip, wall_renderer

OUTPUTS = ["rgb", "depth", "normals", "semantic"]
FORMATS = [
    bitray.OutputFormat(alpha=False),
    bitray.OutputFormat(alpha=False, color="float16", channels_first=True, miss=0, signed=True),
    bitray.OutputFormat(color="float32", channels_first=True, miss=-1.5),
]


def renderer_of(backend, output_format=None, **settings):
    """Its images have an odd number of bytes in every format but the default."""
    ball = bitray.Instance(bitray.Mesh.sphere(1), [bitray.Material.matte([0.9, 0.4, 0.1])], semantic=5)
    scene = bitray.Scene([ball], background=bitray.Gradient([0, 0, 0], [0.5, 0.5, 0.5], [0.1, 0.3, 1]))
    settings = {"width": 15, "height": 9, "cameras": 3, "outputs": OUTPUTS, **settings}
    renderer = bitray.Renderer(scene, output_format=output_format, backend=backend, **settings)
    renderer.set_cameras(bitray.cameras.look_at([[3, 0, 0], [0, 2, 1], [4, 4, -1]], [0, 0, 0], 80))
    return renderer


def converted(frame, wanted):
    arrays = {name: tensor.numpy() for name, tensor in frame.items()}
    rgb = arrays["rgb"][..., : 3 + wanted.alpha]
    arrays["rgb"] = rgb if wanted.color == "uint8" else (rgb / 255).astype(wanted.color)
    assert np.isinf(arrays["depth"]).any()
    arrays["depth"] = np.where(np.isinf(arrays["depth"]), np.float32(wanted.miss), arrays["depth"])
    arrays["semantic"] = arrays["semantic"].astype("int32" if wanted.signed else "uint32")
    is_moved = {name: wanted.channels_first and array.ndim == 4 for name, array in arrays.items()}
    return {name: np.moveaxis(it, -1, 1) if is_moved[name] else it for name, it in arrays.items()}


@pytest.mark.parametrize("wanted", FORMATS)
def test_a_format_holds_the_default_outputs_converted(backend, wanted):
    renderer, expected = renderer_of(backend, wanted), converted(renderer_of(backend).render(), wanted)
    frame = renderer.render()
    for name, array in expected.items():
        np.testing.assert_array_equal(frame[name].numpy(), array, strict=True)

    # The middle step starts and ends within a word.
    rollout = {name: np.full((3, *array.shape), 7, array.dtype) for name, array in expected.items()}
    renderer.render(out={name: steps[1] for name, steps in rollout.items()})
    for name, steps in rollout.items():
        np.testing.assert_array_equal(steps[1], expected[name])
        assert (steps[[0, 2]] == 7).all()


def test_a_traced_frame_and_its_checkpoint_have_the_format():
    settings = {"integrator": "path", "spp": 2, "progressive": True}
    renderer = renderer_of("cpu", FORMATS[1], **settings)
    expected = converted(renderer_of("cpu", **settings).render(), FORMATS[1])["rgb"]
    np.testing.assert_array_equal(renderer.render()["rgb"], expected)
    resumed = renderer_of("cpu", FORMATS[1], **settings).resume(renderer.checkpoint())
    np.testing.assert_array_equal(resumed["rgb"], expected)


@pytest.mark.parametrize("wanted", FORMATS)
def test_pictures_are_those_of_the_default_format(wanted, tmp_path):
    plain, frame = (
        renderer_of("cpu").render(),
        pickle.loads(pickle.dumps(renderer_of("cpu", wanted).render())),
    )
    assert frame.output_format == wanted
    names = "rgb", "normals", "semantic"
    np.testing.assert_array_equal(frame.preview(*names), plain.preview(*names))
    frame.save(tmp_path / "one.png", camera=1)
    np.testing.assert_array_equal(Image.open(tmp_path / "one.png").convert("RGBA"), plain["rgb"].numpy()[1])
    assert frame.hash("rgb") != plain.hash("rgb")


def test_bad_formats_are_refused(tmp_path):
    with pytest.raises(bitray.InputError, match="uint8 float16 float32"):
        renderer_of("cpu", bitray.OutputFormat(color="bfloat16"))
    with pytest.raises(bitray.ArgumentTypeError):
        renderer_of("cpu", "float16")
    with pytest.raises(bitray.InputError, match="convert it to float16"):
        renderer_of("cpu", FORMATS[1]).render(out={"rgb": np.zeros((3, 3, 9, 15), np.float32)})
    import_or_skip("ray")
    from bitray.ray import render_dataset

    with pytest.raises(bitray.InputError, match="default format"):
        render_dataset(bitray.Scene(), facing_wall([1]), tmp_path, output_format=FORMATS[0])


def test_a_diverged_camera_spoils_only_its_own_image(backend):
    renderer = wall_renderer(backend, (2, 3, 4), outputs=["depth", "diverged"])
    cameras = facing_wall([2, 3, 4])
    cameras[1, 0] = np.nan
    renderer.set_cameras(cameras)
    frame = renderer.render()
    assert frame["diverged"].numpy().tolist() == [0, 1, 0]
    assert_depths(frame["depth"], [2, np.inf, 4])
    assert (np.array(frame.preview("diverged", camera=1)) == [255, 0, 0]).all()
