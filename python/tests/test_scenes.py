import pickle

import bitray
import numpy as np
import pytest
from bitray import cameras, poses
from support import facing_wall, wall


def colours(scene, camera, **settings):
    renderer = bitray.Renderer(scene, width=2, height=2, backend="cpu", **{"fidelity": "low", **settings})
    renderer.set_cameras(camera)
    return renderer.render()["rgb"].numpy()[0, ..., :3]


def test_a_textured_mesh_from_arrays_is_upright():
    image = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
    corners = np.array([[0, 1, 1], [0, -1, 1], [0, -1, -1], [0, 1, -1]])
    mesh = bitray.Mesh(corners, [[0, 2, 1], [0, 3, 2]], uv_sets=[[[0, 0], [1, 0], [1, 1], [0, 1]]])
    texture = bitray.Texture(image, nearest=True, wrap=("clamp", "mirror"))
    material = bitray.Material(base_color_texture=texture, unlit=True)
    seen = colours(bitray.Scene([bitray.Instance(mesh, [material])]), facing_wall([0.9]), fidelity="medium")
    np.testing.assert_allclose(seen, image, atol=1)


def test_backgrounds():
    up, down = (cameras.look_at([0, 0, 0], [0, 0, z], 1) for z in (1, -1))
    panorama = np.zeros((8, 16, 3))
    panorama[:4, :, 2] = panorama[4:, :, 0] = 1
    for background in bitray.Gradient([1, 0, 0], [0, 1, 0], [0, 0, 1]), panorama:
        scene = bitray.Scene(background=background)
        np.testing.assert_allclose(
            [colours(scene, way)[0, 0] for way in (up, down)], [[0, 0, 255], [255, 0, 0]], atol=1
        )
    assert colours(bitray.Scene(background=np.array([0, 1, 0])), up)[0, 0].tolist() == [0, 255, 0]


@pytest.mark.parametrize(("kind", "intensity"), [("directional", 1), ("point", 4), ("spot", 4)])
def test_each_kind_of_light_gives_its_lux(kind, intensity):
    scene = wall()
    scene.ambient = [0, 0, 0]
    scene.lights.append(
        bitray.Light(kind, [intensity * np.pi / 2] * 3, position=[-2, 0, 0], direction=[1, 0, 0])
    )
    red = colours(scene, cameras.look_at([-3, 0, 0], [0, 0, 0], 1), fidelity="high")[..., 0]
    np.testing.assert_allclose(red, 188, atol=4)


def test_primitives_have_their_sizes():
    for mesh, corner in [
        (bitray.Mesh.cuboid([1, 2, 3]), [0.5, 1, 1.5]),
        (bitray.Mesh.plane([1, 2]), [0.5, 1, 0]),
        (bitray.Mesh.sphere(2), [2, 2, 2]),
        (bitray.Mesh.cylinder(1, 4), [1, 1, 2]),
        (bitray.Mesh.capsule(1, 4).joined(bitray.Mesh.plane([8, 1])), [4, 1, 3]),
    ]:
        scene = bitray.Scene([bitray.Instance(mesh, transform=poses.from_scale([1, 1, 2]))])
        np.testing.assert_allclose(scene.bounds(), np.outer([-1, 1], corner) * [1, 1, 2], atol=1e-6)
    assert bitray.Scene().bounds() is None


def test_a_scene_keeps_its_bits_and_its_sharing_through_a_pickle():
    scene = bitray.house(1)
    copy = pickle.loads(pickle.dumps(scene))
    textures = [
        m.base_color_texture for each in copy.instances for m in each.materials if m.base_color_texture
    ]
    assert len({id(texture.image) for texture in textures}) < len(textures) / 2
    device = bitray.Device(bitray.Options("cpu"))
    handle = device.load(scene)
    usage = device.library_usage()
    assert device.load(copy).instance_count == handle.instance_count
    assert device.library_usage() == usage
    del handle
    assert device.library_usage().bytes == 0


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"triangles": [[0, 1, -2]]}, bitray.InputError, "instances: mesh: triangles: .*integers"),
        ({"triangles": [[0, 1, 1.5]]}, bitray.InputError, "triangles: .*integers"),
        ({"positions": np.zeros((3, 24))}, bitray.InputError, r"positions: .*\(3, 24\)"),
        ({"triangles": [[0, 1, 999]]}, bitray.SceneError, "999"),
    ],
)
def test_a_bad_mesh_is_refused_by_name(change, error, message):
    scene = wall()
    vars(scene.instances[0].mesh).update(change)
    with pytest.raises(error, match=message):
        scene.validate()


def test_files_load_from_paths_and_bytes(data):
    path = data / "gltf/Box/glTF-Binary/Box.glb"
    assert (
        bitray.load_scene(path).triangle_count()
        == bitray.load_scene(path.read_bytes()).triangle_count()
        == 12
    )
    assert sum(part.visual is not None for part in bitray.load_asset(str(path)).parts) == 1
    assert bitray.load_panorama(data / "env/noon_grass_1k.hdr").shape == (512, 1024, 3)


def test_a_missing_file_is_named():
    with pytest.raises(bitray.SceneError, match=r"nowhere\.glb"):
        bitray.load_scene("nowhere.glb")


def test_an_absent_texture_is_a_warning_unless_the_load_is_strict(tmp_path):
    path = tmp_path / "a.urdf"
    visual = "<geometry><sphere radius='1'/></geometry><material><texture filename='gone.png'/></material>"
    path.write_text(f"<robot><link name='a'><visual>{visual}</visual></link></robot>")
    for load in bitray.load_scene, bitray.load_asset, bitray.load_robot:
        with pytest.warns(bitray.LoadWarning, match="texture gone"):
            assert load(path).ignored == ["the absent texture gone.png"]
        with pytest.raises(bitray.SceneError, match="texture gone"):
            load(path, strict=True)
