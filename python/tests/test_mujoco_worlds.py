"""What `Worlds` offers beyond MuJoCo's own renderer, and what it refuses."""

import bitray
import numpy as np
import pytest
from mujoco_support import assert_alike, assert_as_opengl, forward, mujoco, rows_of, shoot, staged, worlds_of
from PIL import Image
from support import command, import_or_skip

from bitray.mujoco import Renderer, Worlds  # isort: skip

ARM = """<body pos="0 0 .6"><freejoint/>
  <geom name="hand" type="box" size=".2 .1 .1" pos=".1 0 0" euler="0 30 0"/>
  <body pos="0 0 .3"><site name="tip" size=".15" pos=".3 0 0" rgba="1 0 0 1"/></body>{more}</body>"""


def moved(model):
    data = mujoco.MjData(model)
    data.qpos[:7] = [-0.3, 0.2, 0.8, 0.9, 0.1, 0.3, 0.2]
    return forward(model, data)


def state(data, *kinds):
    names = [f"{kind}_x{part}" for kind in kinds for part in ("pos", "dir" if kind == "light" else "mat")]
    return {name: getattr(data, name)[None] for name in names}


def colors(worlds):
    return worlds.renderer.render()["rgb"].numpy()


def test_every_backend_has_the_same_bits(backend):
    model, _ = staged(ARM.format(more='<geom type="mesh" mesh="gem" material="ramp" rgba="1 1 1 .5"/>'))
    pictures = []
    for device in "oracle", backend:
        worlds = worlds_of(model, 2, backend=device)
        worlds.update([forward(model), moved(model)])
        pictures.append(colors(worlds))
    np.testing.assert_array_equal(*pictures)


def test_arrays_pose_what_an_update_does():
    model, _ = staged(ARM.format(more='<light pos="0 0 1" diffuse="1 0 0"/>'))
    data, expected, worlds = moved(model), worlds_of(model), worlds_of(model)
    expected.update([data])
    with pytest.warns(bitray.UsageWarning, match="light_xpos"):
        worlds.set_state(**state(data, "geom", "cam"))
    assert (rows_of(worlds)[0][2] == rows_of(expected)[0][2]).all()
    assert (rows_of(worlds)[0][2][..., 1] == int(mujoco.mjtObj.mjOBJ_SITE)).any()
    assert (colors(worlds) != colors(expected)).any()
    worlds.set_state(**state(data, "geom", "cam", "site", "light"))
    np.testing.assert_array_equal(colors(worlds), colors(expected))


@pytest.mark.parametrize(
    "settings", [{"fidelity": "veryhigh"}, {"integrator": "whitted"}, {"integrator": "path", "spp": 8}]
)
def test_other_shading_has_the_same_worlds_and_their_lights(settings):
    model, _ = staged(ARM.format(more=""))
    worlds = worlds_of(model, 2, ignore="skybox", **settings)
    worlds.update([moved(model)] * 2)
    worlds.set_fields(light_diffuse=[[[0.8, 0, 0]], [[0, 0, 0.8]]])
    (red, _, segments), (blue, *_) = rows_of(worlds)
    on_hand = (segments == (1, int(mujoco.mjtObj.mjOBJ_GEOM))).all(axis=-1)
    assert red[on_hand].mean(0)[0] > blue[on_hand].mean(0)[0] + 10


def test_a_fidelity_may_change_later():
    model, _ = staged(ARM.format(more=""))
    worlds = worlds_of(model, fidelity="low")
    for fidelity in "phong", "high":
        worlds.renderer.set_fidelity(fidelity)
        np.testing.assert_array_equal(colors(worlds), colors(worlds_of(model, fidelity=fidelity)))


def test_frozen_geoms_look_the_same_and_refuse_to_change():
    model, _ = staged(ARM.format(more="") + '<geom name="post" type="cylinder" size=".1 .5" pos="1 0 .5"/>')
    worlds = worlds_of(model, freeze_welded=True)
    assert worlds.converted.moving_geoms.tolist() == [model.geom("hand").id]
    assert np.abs(colors(worlds).astype(int) - colors(worlds_of(model))).mean() < 0.01
    model.geom("post").rgba[0] = 1
    with pytest.raises(bitray.InputError, match="freeze_welded"):
        worlds.update([forward(model)])


def test_labels_have_names_and_clash_with_neither_a_room_nor_a_distractor():
    model, _ = staged(ARM.format(more=""))
    wall = bitray.Instance.of_shape(
        bitray.Shape.cuboid([0.2, 40, 40]), transform=bitray.poses.from_translation([2, 5, 0])
    )
    room = bitray.Scene([wall], class_names={0: "wall"})
    # The model's +Y, along which its camera looks, is the room's -X.
    pose = bitray.poses.from_axis_angle([5.1, 5, 0], [0, 0, 1], np.pi / 2)
    worlds = worlds_of(
        model,
        2,
        room=room,
        pose=pose,
        ignore=["planes"],
        spare_slots=1,
        outputs=["rgb", "points", "semantic"],
    )
    (ball,) = worlds.spawn(1, bitray.Instance.of_shape(bitray.Shape.sphere(0.2), name="ball"))
    worlds.renderer.set_base(bitray.poses.from_translation([1, 0, 1]), ball)
    worlds.update([moved(model)] * 2)
    worlds.set_fields(geom_size=model.geom_size * [[[1]], [[2]]])
    frame = worlds.renderer.render()
    labels, names = frame["semantic"].numpy(), worlds.labels.names
    assert [{names[label] for label in np.unique(row)} for row in labels] == [
        {"hand", "tip", "wall"},
        {"hand", "tip", "wall", "ball"},
    ]
    assert (labels[1] == 1).sum() > 2 * (labels[0] == 1).sum()
    np.testing.assert_allclose(frame["points"].numpy()[:, 0, 0, 1], 3, atol=1e-4)
    assert worlds.labels.segmentation(labels)[0, 0, 0].tolist() == [-1, -1]
    assert names[worlds.labels.label(0, mujoco.mjtObj.mjOBJ_SITE)] == "tip"


def test_a_rooms_panorama_turns_with_it():
    sky = np.zeros((4, 8, 3), np.float32)
    sky[:, 3:5] = 1
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><camera euler="90 0 0" fovy="5"/></worldbody></mujoco>'
    )
    for yaw, shade in (-np.pi / 2, 255), (np.pi / 2, 0):
        pose = bitray.poses.from_axis_angle([0, 0, 0], [0, 0, 1], yaw)
        assert colors(worlds_of(model, room=bitray.Scene(background=sky), pose=pose))[..., :3].mean() == shade


def test_each_camera_at_its_own_size():
    model, _ = staged(ARM.format(more='<camera name="wrist" pos="0 0 1" resolution="40 30"/>'))
    worlds = Worlds(model, 2, sizes="model", backend="cpu")
    worlds.update([forward(model), moved(model)])
    assert worlds.cameras == {(64, 64): [0], (40, 30): [1]}
    alone = Worlds(model, 1, cameras="wrist", sizes={"wrist": (40, 30)}, backend="cpu")
    alone.update(moved(model))
    np.testing.assert_array_equal(worlds.renderers[40, 30].render()["rgb"].numpy()[1], colors(alone)[0])
    with pytest.raises(bitray.InputError, match="renderers"):
        _ = worlds.renderer


@pytest.mark.parametrize(
    ("projection", "distortion"), [("perspective", [-0.2, 0.05, 0.01, 0.02]), ("fisheye", [0.1, -0.02, 0, 0])]
)
def test_lenses_are_opencvs(projection, distortion):
    cv2 = import_or_skip("cv2")
    if not hasattr(mujoco.MjModel, "cam_distortion"):
        pytest.skip("this release of MuJoCo has no distortion")
    lens = f'projection="{projection}" distortion="{" ".join(map(str, distortion))}"'
    camera = f'<camera {lens} fovy="60" pos="0 0 1"/>'
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><worldbody>{camera}<geom type="plane" size="0 0 1"/></worldbody></mujoco>'
    )
    points = worlds_of(model, outputs=["points"]).renderer.render()["points"].numpy().reshape(-1, 1, 3)
    focal = 36 / np.tan(np.radians(30))
    k = np.array([[focal, 0, 47.5], [0, focal, 35.5], [0, 0, 1]])
    project = cv2.fisheye.projectPoints if projection == "fisheye" else cv2.projectPoints
    pixels, _ = project(
        (points - [0, 0, 1]) * [1, -1, -1], np.zeros(3), np.zeros(3), k, np.array(distortion, float)
    )
    np.testing.assert_allclose(
        pixels.reshape(72, 96, 2), np.moveaxis(np.indices((72, 96))[::-1], 0, -1), atol=0.01
    )


def two_cloths():
    cloth = """<flexcomp name="{0}" type="grid" dim="2" count="5 5 1" spacing=".2 .2 .1" radius=".01"
      pos="{0} 0 .6" rgba=".9 .6 .2 1"><pin id="0"/><edge equality="true"/></flexcomp>"""
    return staged(cloth.format(-0.6) + cloth.format(0.6))


def test_flexes_follow_their_points_in_each_world():
    model, flat = two_cloths()
    fallen = forward(model)
    mujoco.mj_step(model, fallen, 150)
    both = [flat, forward(model, fallen)]
    updated, given = worlds_of(model, 2), worlds_of(model, 2)
    updated.update(both)
    arrays = {
        name: [getattr(it, name) for it in both] for name in ("geom_xpos", "geom_xmat", "flexvert_xpos")
    }
    given.set_state(**arrays)
    np.testing.assert_equal(rows_of(given), rows_of(updated))
    assert (rows_of(given)[0][2] != rows_of(given)[1][2]).any()
    with pytest.raises(bitray.InputError, match="give flexvert_xpos"):
        given.set_state(arrays["geom_xpos"], arrays["geom_xmat"])
    with pytest.raises(bitray.InputError, match="flexvert_xpos has the batch shape"):
        given.set_state(**{**arrays, "flexvert_xpos": flat.flexvert_xpos})


def test_a_flex_keeps_its_shape_under_another_material():
    model, data = two_cloths()
    worlds = worlds_of(model)
    mujoco.mj_step(model, data, 150)
    model.flex_rgba[:] = [0.5, 0.5, 0.5, 1]
    # That is the second flex, whether there is an id for each flex or for each element.
    model.flex_matid[len(model.flex_matid) // 2 :] = model.material("glow").id
    assert_as_opengl(model, forward(model, data), worlds)
    model.flex_rgba[1, 3] = 0
    assert_as_opengl(model, data, worlds)


def test_a_flexs_elements_may_differ_in_their_materials():
    model, data = two_cloths()
    if len(model.flex_matid) == model.nflex:
        pytest.skip("this release of MuJoCo has one material for each flex")
    uniform = worlds_of(model)
    model.flex_rgba[:] = [0.5, 0.5, 0.5, 1]
    model.flex_matid[8:20] = model.flex_matid[32:48] = model.material("glow").id
    mujoco.mj_step(model, data, 150)
    expected = assert_as_opengl(model, forward(model, data), color=1.2)
    assert_alike(shoot(Renderer(model, 72, 96), data), expected[0], color=1.2)
    with pytest.raises(bitray.InputError, match="group the elements of flex 0"):
        uniform.update([data])


def test_flow_follows_a_flex():
    model, data = two_cloths()
    worlds = worlds_of(model, outputs=["flow_backward", "semantic"])
    for _ in range(2):
        data.flexvert_xpos[:25, 2] += 0.1
        worlds.update([data])
        frame = worlds.renderer.render()
    flow, labels = frame["flow_backward"].numpy(), frame["semantic"].numpy()
    is_lifted = labels == worlds.labels.first["flex"]
    # The focal length is 77 pixels, and the cloth 2 to 3 m away.
    assert is_lifted.sum() > 50
    assert np.all((flow[is_lifted, 1] > 2) & (flow[is_lifted, 1] < 4.5))
    assert np.abs(flow[~is_lifted]).max() < 1e-3


def test_what_cannot_be_drawn_is_refused_until_it_is_ignored_by_name():
    rope = '<flexcomp name="f" type="grid" dim="1" count="3 1 1" spacing=".1 .1 .1" pos="0 0 1">'
    rope += '<edge equality="true"/></flexcomp>'
    model, data = staged(ARM.format(more="") + rope, more='<sensor><rangefinder site="tip"/></sensor>')
    with pytest.raises(bitray.UnsupportedError, match="rangefinders"):
        worlds_of(model)
    with pytest.raises(bitray.InputError, match="flexes"):
        worlds_of(model, ignore=["rangefinders"]).set_state(**state(data, "geom"))
    worlds_of(model, ignore=["rangefinders", "flexes"]).set_state(**state(data, "geom"))
    with pytest.raises(bitray.InputError, match="'ghosts'"):
        worlds_of(model, ignore=["ghosts"])


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"geom_pos": np.zeros((2, 3, 3))}, "come with the state"),
        ({"geom_rgba": np.zeros((3, 3, 4))}, r"must be \(2, 3, 4\)"),
        ({"geom_matid": np.zeros((2, 3))}, "integers"),
        ({"geom_matid": [[0, 0, 0], [0, 9, 0]], "cam_fovy": [[9], [9]]}, r"geom_matid\[1\] is 9 in world 1"),
        ({"geom_size": np.full((3, 3), np.nan)}, "finite"),
        ({"geom_rgba": np.ones((3, 4)), "cam_fovy": [[30], [190]]}, "cam_fovy"),
        ({"geom_group": [0, 0, 0]}, "hidden group"),
    ],
)
def test_bad_fields_are_named_and_change_nothing(fields, complaint):
    model, _ = staged(ARM.format(more='<geom size=".3" group="3"/>'))
    worlds = worlds_of(model, 2)
    before = colors(worlds)
    with pytest.raises(bitray.InputError, match=complaint):
        worlds.set_fields(**fields)
    np.testing.assert_array_equal(colors(worlds), before)


def test_the_stand_in_fills_an_array_and_refuses_misuse():
    model, data = staged("")
    with Renderer(model, 6, 8, backend="cpu") as renderer:
        with pytest.raises(bitray.MisuseError, match="update_scene"):
            renderer.render()
        with pytest.raises(ValueError, match="back"):
            renderer.update_scene(data, "back")
        renderer.update_scene(data, "front")
        out = np.zeros((6, 8, 3))
        assert renderer.render(out=out) is out
        assert (out == renderer.render()).all()
        with pytest.raises(ValueError, match="shape"):
            renderer.render(out=out[..., 0])
    with pytest.raises(RuntimeError, match="close"):
        renderer.render()


def test_the_command_line_opens_a_model(tmp_path):
    model, _ = staged(ARM.format(more=""))
    mujoco.mj_saveModel(model, str(tmp_path / "model.mjb"))
    (tmp_path / "ball.xml").write_text(
        '<!-- A ball --><mujoco><worldbody><geom size="1"/></worldbody></mujoco>'
    )
    (tmp_path / "bad.xml").write_text("<mujoco><worldbody><geom/></worldbody></mujoco>")
    np.save(tmp_path / "cameras.npy", bitray.cameras.look_at([[1, -2, 1]], [0, 0, 0.5], 60))
    worlds = Worlds(model, 1, free_cameras=1, backend="cpu")
    worlds.renderer.set_cameras(np.load(tmp_path / "cameras.npy"))
    assert command("pack", "model.mjb", cwd=tmp_path).returncode == 0
    for name in "model.mjb", "model.bitray":
        words = ["--cameras", "cameras.npy", "--size", "64x64", "--backend", "cpu", "--out", name + ".out"]
        done = command("render", name, *words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert np.abs(np.load(tmp_path / f"{name}.out/rgb.npy").astype(int) - colors(worlds)).mean() < 0.1
    assert command("render", "ball.xml", "--backend", "cpu", "--size", "32x32", cwd=tmp_path).returncode == 0
    assert np.ptp(Image.open(tmp_path / "bitray-out/rgb.png")) > 100
    refused = command("info", "bad.xml", cwd=tmp_path)
    assert (refused.returncode, "size" in refused.stderr, len(refused.stderr.splitlines())) == (1, True, 1)
