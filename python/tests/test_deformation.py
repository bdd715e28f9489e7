"""Meshes that have another shape in each world."""

import bitray
import numpy as np
import pytest
from bitray import Instance, Mesh, MorphTarget, Part, Rig, Shell, poses
from support import ROOT

SHEET = Mesh.grid([2, 2], 3, 2)
REST = np.asarray(SHEET.positions)


def sheets(*deformations, **settings):
    """Two worlds of level sheets, each under a camera of one pixel at a height of 5 m."""
    sizes = {"width": 1, "height": 1, "cameras": 2, "overlays": 2, "slots_per_overlay": len(deformations)}
    renderer = bitray.Renderer(bitray.Scene(), **{**sizes, "outputs": ["depth"], **settings}, backend="cpu")
    placements = renderer.spawn(
        [0, 1], bitray.Asset([Part(Instance(SHEET), deformation=it) for it in deformations])
    )
    renderer.set_cameras([bitray.cameras.look_at([0.1, 0.2, 5], [0.1, 0.2, 0], 10)] * 2)
    return renderer, placements


def heights(renderer):
    return (5 - renderer.render()["depth"].numpy().ravel()).round(4).tolist()


def lifted(*steps):
    return [REST + np.array([0, 0, step]) for step in steps]


def test_vertices_go_to_all_worlds_or_one_or_some_slots():
    renderer, placements = sheets("vertices", "vertices")
    assert heights(renderer) == [0, 0]
    renderer.set_vertices(lifted(1, 0, 0, 2))
    assert heights(renderer) == [1, 2]
    renderer.set_vertices(lifted(3, 0), placements[1])
    assert heights(renderer) == [1, 3]
    renderer.set_vertices(lifted(2, 4), 1)
    assert heights(renderer) == [2, 4]
    renderer.set_vertices(lifted(-1, -2, -3, -4), range(2))
    assert heights(renderer) == [-1, -3]


def test_normals_follow_unless_they_are_given():
    renderer, _ = sheets("vertices", outputs=["shading_normals"], integrator="path", spp=1)
    slope = REST + REST[:, [2, 2, 0]] * 0.75
    renderer.set_vertices([slope, REST])
    np.testing.assert_allclose(
        renderer.render()["shading_normals"].numpy()[:, 0, 0], [[-0.6, 0, 0.8], [0, 0, 1]], atol=1e-5
    )
    renderer.set_vertices([REST, REST], normals=np.tile([0, 0.6, 0.8], (2, 6, 1)))
    np.testing.assert_allclose(
        renderer.render()["shading_normals"].numpy()[:, 0, 0], [[0, 0.6, 0.8]] * 2, atol=1e-5
    )


def test_heights_go_row_by_row():
    renderer, _ = sheets("heights")
    renderer.set_heights([[[0, 0, 0], [1, 1, 1]], [[0, 1, 2], [0, 1, 2]]])
    assert heights(renderer) == pytest.approx([0.6, 1.1])


def test_a_shell_lies_above_its_points():
    renderer, _ = sheets(Shell(7, np.arange(1, 7), offset=0.25))
    renderer.set_vertices([np.vstack([[9, 9, 9], each]) for each in lifted(1, 2)])
    assert heights(renderer) == [1.25, 2.25]


def test_a_rig_has_bones_or_morph_targets_or_both():
    skin = {"inverse_binds": [poses.identity()] * 2, "bones": [[0, 1]] * 6, "weights": [[0.75, 0.25]] * 6}
    morphs = {"morph_targets": [MorphTarget(positions=[[0, 0, 1]] * 6)]}
    bones = poses.from_rotation([[[0, 0, 0], [0, 0, z]] for z in (1, 2)], np.eye(3))
    for rig, pose, expected in [
        (skin, {"bones": bones}, [0.25, 0.5]),
        (morphs, {"morph_weights": [[1], [2]]}, [1, 2]),
        (skin | morphs, {"bones": bones, "morph_weights": [[1], [2]]}, [1.25, 2.5]),
    ]:
        renderer, _ = sheets(Rig(**rig))
        renderer.set_rigs(**pose)
        assert heights(renderer) == expected


def test_the_frames_of_a_clip_are_one_batch():
    fan, times = bitray.load_animation(ROOT / "examples/models/fan.gltf"), [0, 0.1, 0.25]
    camera, asset = bitray.default_cameras(fan.scene_at(0), 1), fan.asset()
    batch = bitray.Renderer(
        bitray.Scene(), cameras=3, overlays=3, slots_per_overlay=len(asset.parts), outputs=["depth"]
    )
    batch.spawn(range(3), asset)
    batch.set_cameras(np.repeat(camera, 3, axis=0))
    batch.set_posture(fan.posture(times))
    depths = batch.render()["depth"].numpy()
    for seconds, depth in zip(times, depths, strict=True):
        still = bitray.Renderer(fan.scene_at(seconds), outputs=["depth"])
        still.set_cameras(camera)
        np.testing.assert_array_equal(depth, still.render()["depth"].numpy()[0])
    assert (depths[0] != depths[1]).any()


def test_bad_input_is_named_and_changes_nothing():
    renderer, _ = sheets("vertices")
    renderer.set_vertices(lifted(1, 2))
    for call, message in [
        (lambda: renderer.set_vertices(lifted(0, np.nan)), r"world \(overlay\) 1"),
        (lambda: renderer.set_vertices(lifted(0)), "12"),
        (lambda: renderer.set_vertices(np.zeros((2, 3, 6))), "shape"),
        (lambda: renderer.set_vertices(lifted(0, 0), range(0, 4, 2)), "step"),
        (lambda: renderer.set_heights(np.zeros(12)), "heights"),
        (lambda: sheets("cloth"), "'vertices', 'heights'"),
        (lambda: sheets(Shell(2, range(6))), "point 2"),
        (lambda: Mesh.grid([1, 1], 1, 5), "2 to 4096"),
    ]:
        with pytest.raises(bitray.Error, match=message):
            call()
    assert heights(renderer) == [1, 2]
