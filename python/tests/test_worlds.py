import bitray
import numpy as np
import pytest
from bitray import Instance, Light, Material, Part, Shape, poses

RED, GREEN, BLUE = np.eye(3).tolist()
AHEAD = bitray.cameras.from_fov(poses.identity(), 10)


def worlds(fidelity="low", scene=None):
    """Two worlds of two balls. The first is 3 or 4 m ahead of a one-pixel camera, and the second 8 m."""
    outputs = ["rgb", "depth", "instance"]
    renderer = bitray.Renderer(
        scene or bitray.Scene(),
        **{"width": 1, "height": 1, "cameras": 2, "overlays": 2, "slots_per_overlay": 2},
        outputs=outputs,
        fidelity=fidelity,
        backend="cpu",
    )
    ball = Instance.of_shape(Shape.sphere(0.5), [Material.matte(RED)])
    placements = renderer.spawn([0, 1], bitray.Asset([Part(ball), Part(ball)]))
    renderer.set_cameras([AHEAD, AHEAD])
    positions = np.array([[[8, 0, 0], [np.nan] * 3, [x, 0, 0]] for x in (3, 4)])
    renderer.gather_part_poses(positions, np.tile([0, 0, 0, 2], (2, 3, 1)), [2, 0], order="xyzw")
    return renderer, placements


def seen(renderer, output="depth"):
    values = renderer.render()[output].numpy()[:, 0, 0]
    return values[:, :3].tolist() if output == "rgb" else values.round(5).tolist()


@pytest.mark.parametrize(
    ("shape", "depth"),
    [
        (Shape.sphere(0.5), 2.5),
        (Shape.ellipsoid([1, 1, 0.25]), 2.75),
        (Shape.capsule(0.25, 1), 2.25),
        (Shape.cylinder(1, 2), 2),
        (Shape.cuboid([1, 1, 3]), 1.5),
        (Shape.plane([1, 1]), 3),
        (Shape.endless_plane(), 3),
    ],
    ids=repr,
)
def test_a_shape_is_where_its_sizes_say_and_where_its_mesh_is(shape, depth):
    for instance in Instance.of_shape(shape), Instance(bitray.Mesh.of_shape(shape)):
        renderer = bitray.Renderer(bitray.Scene([instance]), backend="cpu")
        assert renderer.cast([0, 0, 3], [0, 0, -1]).distance == pytest.approx(depth, abs=1e-6)


def test_a_robots_shapes_stay_shapes(tmp_path):
    path = tmp_path / "ball.urdf"
    visual = '<visual><geometry><sphere radius="0.25"/></geometry></visual>'
    path.write_text(f'<robot name="a"><link name="b">{visual}</link></robot>')
    assert bitray.load_robot(path).asset.part("b").visual.shape == Shape.sphere(0.25)
    assert bitray.load_scene(path).bounds().tolist() == [[-0.25] * 3, [0.25] * 3]


def test_each_world_has_its_own_parts():
    renderer, placements = worlds()
    assert seen(renderer) == [2.5, 3.5]
    renderer.set_part_sizes([[2] * 3] * 2, placements[1])
    renderer.set_part_colors([[GREEN, GREEN], [[-1, 0, 0]] * 2])
    assert (seen(renderer), seen(renderer, "rgb")) == ([2.5, 3], [[0, 255, 0], [255, 0, 0]])
    renderer.define_part_materials([Material.matte(BLUE)])
    renderer.set_part_materials([[-1, -1], [0, -1]])
    renderer.define_part_geometries([Instance.of_shape(Shape.cuboid([2, 2, 2]))])
    renderer.set_part_geometries([[0, -1], [-1, -1]])
    assert (seen(renderer), seen(renderer, "rgb")[1]) == ([2, 3], [0, 0, 255])
    renderer.set_part_visibility(np.array([[False, True], [True, True]]))
    assert seen(renderer) == [7.5, 3]
    renderer.set_excluded(placements[0], 0)
    renderer.set_excluded([(placements[1], 0)], 1)
    assert seen(renderer) == [np.inf, 7]


def test_each_world_has_its_own_lights():
    wall = Instance.of_shape(Shape.cuboid([1, 9, 9]), transform=poses.from_rotation([-2, 0, 0], np.eye(3)))
    renderer, _ = worlds("veryhigh", bitray.Scene([wall], ambient=(0, 0, 0)))

    def lit():
        return [color[0] > 100 for color in seen(renderer, "rgb")]

    sun = Light("directional", (2, 2, 2), direction=(1, 0, 0))
    renderer.set_lights([[sun], [Light("directional", (2, 2, 2), direction=(1, 0, 0), casts_shadows=False)]])
    assert lit() == [False, True]
    renderer.set_light_shadows([[False], [False]])
    renderer.set_light_directions([[[1, 0, 0]], [[-1, 0, 0]]])
    assert lit() == [True, False]
    renderer.set_lights([Light("point", (20, 20, 20))])
    renderer.set_light_positions([[[0, 0, 0]], [[0, 0, 90]]])
    assert lit() == [True, False]
    renderer.set_light_intensities(np.zeros((2, 1, 3)))
    assert lit() == [False, False]


def test_cameras_follow_bodies():
    renderer, _ = worlds()
    about_z = [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]
    renderer.gather_cameras([[[1, 0, 0]], [[6.5, 0, 0]]], [[np.eye(3)], [about_z]], AHEAD)
    assert seen(renderer) == [1.5, 2]


def test_queries_serve_many_worlds_in_one_call():
    renderer, _ = worlds()
    origins, directions = np.zeros((2, 2, 3)), np.tile([[1, 0, 0], [0, 1, 0]], (2, 1, 1))
    hits, again = (renderer.launch_cast(origins, directions, camera=camera) for camera in (None, 1))
    np.testing.assert_allclose(hits.distance, [[2.5, np.inf], [3.5, np.inf]], rtol=1e-6)
    np.testing.assert_allclose(again.distance.numpy()[:, 0], 3.5, rtol=1e-6)
    expected = renderer.cast(origins, directions, camera=[[1], [0]])
    each = renderer.launch_cast(origins, directions, camera=[[1, 1], [0, 0]])
    for name in "distance", "instance", "triangle", "semantic", "normal":
        np.testing.assert_array_equal(getattr(each, name), getattr(expected, name))

    assert renderer.is_clear([2.4, 0, 0], [[0.05], [0.2]], camera=[0, 1]).tolist() == [[1, 1], [0, 1]]
    region = [[2.5, -0.5, -0.5], [4.5, 0.5, 0.5]]
    free = renderer.sample_free_space(region, 50, clearance=0.1, seed=[5, 6], camera=[0, 1])
    assert np.linalg.norm(free - [[[3, 0, 0]], [[4, 0, 0]]], axis=-1).min() > 0.6 - 1e-6
    np.testing.assert_array_equal(
        free[1], renderer.sample_free_space(region, 50, clearance=0.1, seed=6, camera=1)
    )


def test_mistakes_are_named():
    renderer, _ = worlds("high")
    points, turns = np.zeros((2, 2, 3)), np.ones((2, 2, 4))
    for complaint, call in {
        "order=": lambda: renderer.gather_part_poses(points, turns),
        "same batch shape": lambda: renderer.gather_part_poses(points, turns[:1], order="wxyz"),
        "below 2": lambda: renderer.gather_part_poses(points, turns, [0, 2], order="wxyz"),
        "part 0": lambda: renderer.gather_part_poses(points, turns * 0, order="wxyz"),
        "integers": lambda: renderer.set_part_visibility([[0.5, 1], [1, 1]]),
        "set_lights": lambda: renderer.set_light_positions(points),
        "lists of one length": lambda: renderer.set_lights([[], [Light("point", RED)]]),
        "rows of rays": lambda: renderer.launch_cast(np.zeros((3, 3)), np.ones((3, 3))),
        "radius": lambda: bitray.Mesh.of_shape(Shape("sphere")),
    }.items():
        with pytest.raises(bitray.InputError, match=complaint):
            call()
