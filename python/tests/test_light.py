"""The Whitted and path tracers, against answers in closed form."""

import bitray
import numpy as np
import pytest
from bitray import Material, poses
from numpy.testing import assert_allclose
from support import PAINT, assert_depths, facing_wall, lit_wall, write_hdr

TRACED = ["radiance", "alpha", "albedo", "shading_normals", "variance"]


def slab(material, x, size=(0.1, 400, 400), left=0):
    """A box whose face is at this x."""
    centre = poses.from_translation([x + size[0] / 2, left, 0])
    return bitray.Instance(bitray.Mesh.cuboid(size), [material], centre)


def render(scene, backend="cpu", fov=90, **settings):
    settings = {"width": 8, "height": 8, "outputs": ["radiance"], **settings}
    renderer = bitray.Renderer(scene, backend=backend, **settings)
    renderer.set_cameras(bitray.cameras.from_fov(poses.from_translation([-2, 0, 0]), fov))
    return renderer.render()


def mean(frame, output="radiance"):
    return np.from_dlpack(frame[output]).mean(axis=(0, 1, 2))


def test_a_diffuse_wall_under_an_even_sky_shows_its_albedo_times_the_sky(backend):
    frame = render(lit_wall(sky=2), backend, integrator="path", spp=256, outputs=TRACED)
    assert [frame[name].shape[3:] for name in TRACED] == [(3,), (), (3,), (3,), (3,)]
    values = {name: frame[name].numpy()[0] for name in TRACED}
    assert_allclose(values["radiance"].mean(axis=(0, 1)), 2 * PAINT, rtol=0.01)
    assert_allclose(values["albedo"], np.broadcast_to(PAINT, (8, 8, 3)), rtol=1e-3)
    assert_allclose(values["shading_normals"], np.broadcast_to([-1, 0, 0], (8, 8, 3)), atol=1e-3)
    assert_allclose(values["alpha"], 1)


def test_no_bounce_leaves_the_wall_dark():
    assert not mean(render(lit_wall(), integrator="path", max_bounces=0)).any()


@pytest.mark.parametrize("integrator", ["whitted", "path"])
def test_a_pane_lets_through_what_fresnel_says(integrator):
    scene = bitray.Scene(
        [slab(Material.glass(1.5), 0), slab(Material.emitter([1, 1, 1]), 1)], ambient=[0] * 3
    )
    scene.lights.append(bitray.Light("point", [0, 0, 0], position=[-9, 0, 0]))  # or there is a headlight
    reflected = (0.5 / 2.5) ** 2
    frame = render(scene, fov=1, integrator=integrator, width=32, height=32)
    assert_allclose(mean(frame), (1 - reflected) / (1 + reflected), rtol=5e-3)


def test_an_edge_has_its_alpha_and_the_variance_of_a_coin():
    half = bitray.Scene(
        [slab(Material.emitter([1, 1, 1]), 0, (1e-3, 200, 400), left=100)], background=[5] * 3
    )
    settings = {"integrator": "path", "spp": 256, "transparent_background": True, "width": 1, "height": 1}
    frame = render(half, outputs=["rgb", *TRACED], **settings)
    assert_allclose([mean(frame, "alpha"), *mean(frame)], 0.5, atol=0.01)
    assert_allclose(mean(frame, "variance"), 0.25 / 256, rtol=0.02)
    assert_allclose(mean(frame, "rgb"), [255, 255, 255, 128], atol=2)


def test_a_lens_spreads_an_edge_over_its_circle_of_confusion():
    half = bitray.Scene([slab(Material.emitter([1, 1, 1]), 0, (1e-3, 200, 400), left=100)])
    settings = {"width": 1, "height": 1, "cameras": 2, "outputs": ["radiance"], "spp": 4096}
    renderer = bitray.Renderer(half, integrator="path", backend="cpu", **settings)
    renderer.set_cameras(bitray.cameras.from_fov(poses.from_translation([[-2, -0.05, 0]] * 2), 0.1))
    renderer.set_focus(0.1, [1, 2])
    # Focused halfway, the circle is as large as the lens, and the edge cuts it at half its radius.
    segment = (np.arccos(0.5) - 0.5 * np.sqrt(0.75)) / np.pi
    assert_allclose(renderer.render()["radiance"].numpy()[:, 0, 0, 0], [segment, 0], atol=0.01)


def test_an_environment_file_lights_the_scene(tmp_path):
    scene = lit_wall(sky=0)
    frame = render(
        scene, integrator="path", spp=256, environment=write_hdr(tmp_path / "sky.hdr", [1, 0.5, 0.25])
    )
    assert_allclose(mean(frame), PAINT * [1, 0.5, 0.25], rtol=0.02)
    assert scene.background == [0, 0, 0]


def test_tone_mapping_changes_colour_and_not_radiance():
    scene = bitray.Scene([slab(Material.emitter([0.5] * 3), 0)])
    frame = render(scene, integrator="whitted", tone_mapping="neutral", outputs=["radiance", "rgb_float"])
    assert_allclose(mean(frame), 0.5, rtol=1e-5)
    # Below its highlights, PBR Neutral only takes away the 0.04 that a dielectric reflects.
    assert_allclose(mean(frame, "rgb_float"), 1.055 * 0.46 ** (1 / 2.4) - 0.055, rtol=1e-3)


def test_every_new_output_has_a_preview():
    frame = render(lit_wall(), integrator="whitted", outputs=TRACED)
    assert frame.preview("alpha", camera=0).getpixel((4, 4)) == (255, 255, 255)
    assert frame.preview("albedo", camera=0).getpixel((4, 4)) == (225, 188, 137)
    assert frame.preview().height > len(TRACED) * frame.preview("alpha").height


def test_keywords_win_over_a_preset():
    def chosen(**keywords):
        settings = bitray.Renderer(lit_wall(), backend="cpu", **keywords).settings
        return settings.integrator, settings.spp, settings.max_bounces, settings.denoise, settings.upscale

    assert chosen() == ("direct", 64, 8, False, 1)
    assert chosen(preset="offline") == ("path", 256, 16, False, 1)
    assert chosen(preset="realtime", spp=3, max_bounces=0, denoise=False) == ("path", 3, 0, False, 2)


def test_the_plan_follows_the_settings():
    settings = {"width": 10, "height": 6, "cameras": 3, "outputs": ["rgb"], "memory_budget": 1 << 20}
    renderer = bitray.Renderer(lit_wall(), preset="realtime", backend="cpu", **settings)
    renderer.set_spp(2)
    plan = renderer.plan()
    assert (plan.device, plan.integrator, plan.samples) == (renderer.device.info, "path", 2)
    assert (plan.traced_size, plan.parts, plan.cameras_per_part) == ((5, 3), 1, 3)
    assert (plan.tile_samples, plan.output_bytes) == (3 * 5 * 3 * 2, 3 * 10 * 6 * 4)
    assert "2 for each pixel of 5x3" in str(plan)


@pytest.mark.parametrize("backend", ["cpu", "cuda"], indirect=True)
def test_a_batch_in_parts_still_gives_a_frame(backend):
    settings = {"width": 256, "height": 256, "integrator": "whitted", "outputs": ["depth", *TRACED]}
    renderer = bitray.Renderer(lit_wall(), cameras=1 << 14, backend=backend, **settings)
    # The plan makes room for every output of every camera, so leaving most out keeps this test small.
    count = renderer.plan().cameras_per_part + 2
    renderer.resize(cameras=count)
    assert renderer.plan().parts == 2
    renderer.set_cameras(facing_wall([3] * (count - 1) + [2]))
    renderer.set_outputs([])
    renderer.set_outputs(["depth"], [0, count - 1])
    frame, given = renderer.render(), np.zeros((2, 256, 256), np.float32)
    renderer.render(out={"depth": given})
    assert frame["depth"].device == "cpu"
    assert_depths(frame["depth"], [3, 2])
    assert_depths(given, [3, 2])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"outputs": ["albedo"]}, "whitted or path"),
        ({"spp": 4}, "no use for spp"),
        ({"integrator": "bdpt"}, "bdpt.*whitted"),
        ({"preset": "fast"}, "fast.*offline"),
        ({"integrator": "path", "spp": 0}, "spp is 0"),
        ({"integrator": "path", "spp": 1.5}, "spp"),
        ({"preset": "realtime", "progressive": True}, "temporal and progressive rule each other out"),
        ({"integrator": "path", "memory_budget": 1}, "memory budget"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_bad_settings_are_named(keywords, message):
    with pytest.raises(bitray.InputError, match=message):
        bitray.Renderer(lit_wall(), backend="cpu", **keywords)
