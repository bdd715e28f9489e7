"""Newton's worlds, held to the pictures of its own camera sensor."""

import importlib

import bitray
import numpy as np
import pytest
from support import import_or_skip

newton, wp = import_or_skip("newton"), import_or_skip("warp")
Worlds = importlib.import_module("bitray.newton").Worlds
MESH = newton.GeoType.MESH
SIZE = {"width": 120, "height": 80}
FORMAT = bitray.OutputFormat(miss=0, signed=True)


def at(*position, turn=0.0, axis=(1, 0.3, 0.2)):
    return wp.transform(position, wp.quat_from_axis_angle(wp.normalize(wp.vec3(*axis)), float(turn)))


def world(has_cloth):
    """Every kind of shape on a body of its own, loose particles, and two cameras."""
    builder = newton.ModelBuilder()
    board = np.kron([[[250, 40, 40], [40, 250, 40]], [[40, 40, 250], [250, 250, 250]]], np.ones((16, 16, 1)))
    panel = newton.Mesh.create_box(0.3, 0.2, 0.25)
    panel.texture = board.astype(np.uint8)
    shapes = {
        builder.add_shape_sphere: {"radius": 0.3},
        builder.add_shape_box: {"hx": 0.3, "hy": 0.1, "hz": 0.2},
        builder.add_shape_capsule: {"radius": 0.12, "half_height": 0.25},
        builder.add_shape_ellipsoid: {"rx": 0.35, "ry": 0.15, "rz": 0.2},
        builder.add_shape_cone: {"radius": 0.25, "half_height": 0.3},
        builder.add_shape_mesh: {"mesh": panel, "scale": (1.2, -1, 0.8), "color": (1, 1, 1)},
    }
    cylinders = [{"radius": 0.15, "half_height": 0.3, "barrel_radius": barrel} for barrel in (0, 0.5)]
    for k, (add, options) in enumerate(
        [*shapes.items(), *((builder.add_shape_cylinder, it) for it in cylinders)]
    ):
        body = builder.add_body(xform=at(k % 4 - 1.5, k // 4, 0.5 + k // 4 * 0.8, turn=k * 0.7))
        add(body, xform=at(0.05, 0, 0.1, turn=0.3), **options)
    builder.add_shape_sphere(0, radius=0.6, cfg=newton.ModelBuilder.ShapeConfig(is_visible=False))
    for x in -0.3, 0.3:
        builder.add_particle((x, -1, 0.3), (0, 0, 0), 1, radius=0.15)
    if has_cloth:
        cells = {"dim_x": 6, "dim_y": 4, "cell_x": 0.2, "cell_y": 0.2, "mass": 0.1, "fix_left": True}
        builder.add_cloth_grid(pos=wp.vec3(0.8, -1.4, 0.7), rot=wp.quat_identity(), vel=wp.vec3(), **cells)
    builder.add_camera(-1, xform=at(0, -3.5, 2.2, turn=1.15, axis=(1, 0, 0)), fov=1.0, label="front")
    lens = {"focal_length": 0.02, "horizontal_aperture": 0.02, "vertical_aperture": 0.03}
    view = at(1.5, -2.5, 1.5, turn=1.2, axis=(1, 0, 0))
    builder.add_camera(0, xform=view, horizontal_aperture_offset=0.003, label="mounted", **lens)
    return builder


def model_of():
    builder = newton.ModelBuilder()
    builder.add_ground_plane()
    builder.add_shape_capsule(-1, xform=at(-2, -1, 0.4, turn=1), radius=0.2, half_height=0.3)
    hills = newton.Heightfield(np.sin(np.arange(48).reshape(6, 8) * 0.4) * 0.2 + 0.25, 6, 8, hx=1.5, hy=0.5)
    builder.add_shape_heightfield(xform=at(0, 2.5, -0.05), heightfield=hills, scale=(1.5, 1, 1))
    for has_cloth in True, False, True:
        builder.add_world(world(has_cloth))
    return builder.finalize()


def assert_as_newton_draws(model, state, worlds):
    sensor = newton.sensors.SensorCamera(model, cameras="*", **SIZE)
    sensor.create_default_light()
    config = sensor.RenderConfig(enable_textures=True, enable_shadows=True)
    kinds = {"color": wp.uint32, "forward_depth": wp.float32, "shape_index": wp.uint32, "albedo": wp.uint32}
    theirs = {name: sensor.allocate_image(6, **SIZE, dtype=dtype) for name, dtype in kinds.items()}
    model.bvh_refit_shapes(state)
    model.bvh_refit_particles(state)
    sensor.update(state, render_config=config, **{f"{name}_image": image for name, image in theirs.items()})
    color, depth, shapes, albedo = (image.numpy() for image in theirs.values())
    ours = {name: array.numpy() for name, array in worlds.render(state).items()}
    shapes = np.where(shapes < model.shape_count, shapes.astype(int), -1)
    is_same = (worlds.shapes[ours["instance"]] == shapes) & np.isclose(ours["depth"], depth, rtol=5e-3)
    is_same |= ours["depth"] > 500
    assert is_same.mean(axis=(1, 2)).min() > 0.99
    for shape in np.unique(shapes):
        assert is_same[shapes == shape].mean() > 0.9, model.shape_label[shape]
    color, albedo = (it.view(np.uint8).reshape(ours["rgb"].shape)[..., :3] / 255 for it in (color, albedo))
    albedo = np.where(albedo > 0.04045, ((albedo + 0.055) / 1.055) ** 2.4, albedo / 12.92)
    errors, is_mesh = np.abs(ours["albedo"] - albedo).max(axis=-1), model.shape_type.numpy()[shapes] == MESH
    is_textured = is_mesh & (shapes >= 0)
    assert errors[is_same & (depth > 0) & ~is_textured].max() < 0.02
    # bitray filters a texture over each pixel, and Newton does not.
    assert np.median(errors[is_textured]) < 0.2
    # Newton's surfaces have no gloss, and its shadows are not black.
    assert np.abs(ours["rgb"][..., :3] / 255 - color).mean() < 0.05
    return ours


def test_every_shape_and_cloth_is_where_newton_draws_it_as_they_move_and_are_edited():
    model = model_of()
    worlds = Worlds(
        model,
        integrator="whitted",
        outputs=["rgb", "depth", "instance", "albedo"],
        output_format=FORMAT,
        **SIZE,
    )
    state = model.state()
    first = assert_as_newton_draws(model, state, worlds)
    assert len(np.unique(worlds.shapes[first["instance"]])) == 1 + 3 + 3 * 8

    rng = np.random.default_rng(0)
    state.body_q.assign(
        state.body_q.numpy() + rng.uniform(-0.2, 0.2, (model.body_count, 7)) * (np.arange(7) < 3)
    )
    points = state.particle_q.numpy()
    state.particle_q.assign(points + 0.15 * np.sin(4 * points[:, :1]) * [0, 0, 1])
    assert_as_newton_draws(model, state, worlds)

    model.shape_color.assign(rng.uniform(size=(model.shape_count, 3)))
    model.tri_color.assign(np.tile([0.9, 0.1, 0.6], (model.tri_count, 1)))
    is_box = model.shape_type.numpy()[:, None] == newton.GeoType.BOX
    model.shape_scale.assign(model.shape_scale.numpy() * np.where(is_box, 0.5, 1))
    assert_as_newton_draws(model, state, worlds)
    transforms = model.shape_transform.numpy()
    transforms[1, 0] += 1
    model.shape_transform.assign(transforms)
    assert_as_newton_draws(model, state, worlds)


def test_a_model_with_no_worlds_has_free_cameras_and_may_diverge():
    builder = newton.ModelBuilder()
    builder.add_shape_sphere(builder.add_body(), radius=1)
    model = builder.finalize()
    with pytest.raises(bitray.InputError, match="or give free_cameras"):
        Worlds(model)
    worlds, state = (
        Worlds(model, free_cameras=1, width=1, height=1, outputs=["depth", "diverged"]),
        model.state(),
    )
    worlds.renderer.set_cameras(bitray.cameras.look_at([3, 0, 0], [0, 0, 0], 40))
    assert [it.numpy().item() for it in worlds.render(state).values()] == [pytest.approx(2), 0]
    state.body_q.fill_(wp.transform((np.nan, 0, 0), wp.quat_identity()))
    assert [it.numpy().item() for it in worlds.render(state).values()] == [np.inf, 1]
    with pytest.raises(bitray.InputError, match="other numbers of bodies"):
        worlds.render(newton.ModelBuilder().finalize().state())
