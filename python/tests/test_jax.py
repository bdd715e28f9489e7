"""A renderer within JAX's transformations, held to the same calls made eagerly."""

import importlib

import bitray
import numpy as np
import pytest
from conftest import open_or_skip
from support import assert_depths, facing_wall, import_or_skip, wall_renderer

jax = import_or_skip("jax")
wrap = importlib.import_module("bitray.jax").wrap
jnp = jax.numpy


@pytest.fixture(params=["cpu", "vulkan", "cuda"])
def backend(request):
    """JAX runs where the renderer's arrays are."""
    device = open_or_skip(request.param)
    with jax.default_device(jax.devices("cuda" if request.param == "cuda" else "cpu")[0]):
        yield device


def cameras_at(distances):
    return jnp.asarray(facing_wall([0])[0]) - distances[..., None] * jnp.eye(12)[0]


def test_jit_renders_into_xlas_own_buffers_in_any_format(backend):
    wanted = bitray.OutputFormat(alpha=False, color="float16", channels_first=True, signed=True)
    settings = {"width": 7, "height": 7, "outputs": ["rgb", "depth", "semantic"], "output_format": wanted}
    renderer = wall_renderer(backend, (2, 3, 4), **settings)
    render = wrap(renderer, renderer.set_cameras)
    step = jax.jit(lambda distances: render(cameras_at(distances)))
    assert "custom_call @xla_buffer_python" in step.lower(jnp.ones(3)).as_text()
    for distances in [5.0, 6, 7], [1.0, 2, 8]:
        images = step(jnp.array(distances))
        renderer.set_cameras(facing_wall(distances))
        for name, tensor in renderer.render().items():
            np.testing.assert_array_equal(np.asarray(images[name]), tensor.numpy(), strict=True)


def test_noise_advances_through_a_scan_whose_input_stays_the_same(backend):
    compiled, eager = wall_renderer(backend), wall_renderer(backend)
    for renderer in compiled, eager:
        renderer.set_noise(bitray.Noise(range=0.01))
    render = wrap(compiled, compiled.set_cameras)
    _, frames = jax.lax.scan(
        lambda it, _: (it, render(it)["depth"]), cameras_at(jnp.array([2.0, 3])), length=4
    )
    np.testing.assert_array_equal(frames, [eager.render()["depth"].numpy() for _ in range(4)])
    assert (frames[0] != frames[1]).any()


def test_vmap_makes_one_batch_of_its_examples_and_takes_whole_batches_in_turn():
    renderer = wall_renderer("cpu", range(1, 7))
    distances = jnp.arange(1.0, 13).reshape(2, 2, 3)
    render = wrap(renderer, lambda *, cameras, exposure: renderer.set_cameras(cameras), cameras=1)
    one = jax.jit(lambda distance: render(cameras=cameras_at(distance), exposure=1.0)["depth"])
    depths = jax.vmap(jax.vmap(jax.vmap(one)))(distances)
    assert depths.shape == (2, 2, 3, 1, 8, 8)
    assert_depths(depths.reshape(12, 8, 8), distances.ravel())
    assert renderer.frame_number == 2

    with pytest.raises(bitray.InputError, match="vmap gives 4 x 1 cameras, but the renderer has 6"):
        jax.vmap(one)(jnp.ones(4))
    with pytest.raises(Exception, match="a call has 3 cameras, but the renderer has 6"):
        jax.block_until_ready(jax.vmap(one)(jnp.ones(3)))


def test_images_are_constants_to_a_gradient_and_pmap_takes_them():
    renderer = wall_renderer("cpu")
    render = wrap(renderer, renderer.set_cameras, cameras=1)

    def loss(distances):
        depths = jax.vmap(lambda it: render(cameras_at(it))["depth"][0, 0, 0])(distances)
        return (depths * distances).sum()

    with jax.default_device(cpu := jax.devices("cpu")[0]):
        np.testing.assert_allclose(jax.jit(jax.grad(loss))(jnp.array([2.0, 5])), [2, 5], rtol=1e-5)
        np.testing.assert_allclose(jax.pmap(loss, devices=[cpu])(jnp.array([[2.0, 5]])), [29], rtol=1e-5)


def test_independent_calls_share_a_renderer_and_no_setter_overtakes_them():
    renderer = wall_renderer("cpu", outputs=["depth"])
    render = wrap(renderer, renderer.set_cameras)

    @jax.jit
    def many(work):
        slow = jnp.linalg.matrix_power(work, 16)[0, 0]
        return [render(cameras_at(jnp.array([k, k + 0.5]) * slow))["depth"] for k in range(1, 9)]

    with jax.default_device(jax.devices("cpu")[0]):
        for _ in range(3):
            renderer.set_clip(0, np.inf)
            depths = many(jnp.eye(400) @ jnp.eye(400))
            renderer.set_clip(0, 0.1)
            assert_depths(np.concatenate(depths), np.arange(2, 18) / 2)


def test_misuse_is_named_and_leaves_the_renderer_usable():
    renderer, kept = wall_renderer("cpu"), []
    cameras = jax.device_put(np.asarray(facing_wall([2, 3])), jax.devices("cpu")[0])
    with pytest.raises(bitray.InputError, match="no even share"):
        wrap(renderer, renderer.set_cameras, cameras=3)
    with pytest.raises(bitray.ArgumentTypeError, match="takes a Renderer"):
        wrap(renderer.set_cameras, renderer)
    render = jax.jit(wrap(renderer, renderer.set_cameras))
    with pytest.raises(Exception, match="camera 0"):
        jax.block_until_ready(render(cameras * np.nan))
    assert_depths(render(cameras)["depth"], [2, 3])
    jax.block_until_ready(wrap(renderer, kept.append)(cameras))
    with pytest.raises(bitray.InputError, match="lent for one call"):
        renderer.set_cameras(kept[0])
    renderer.resize(width=4)
    with pytest.raises(Exception, match="wrap it again"):
        jax.block_until_ready(render(cameras))
