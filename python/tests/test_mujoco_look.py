"""Pictures against MuJoCo's own OpenGL renderer."""

import copy

import bitray
import numpy as np
import pytest
from mujoco_support import (
    SIZE,
    assert_alike,
    assert_as_opengl,
    forward,
    mujoco,
    opengl,
    rows_of,
    shoot,
    staged,
    worlds_of,
)
from support import import_or_skip

from bitray.mujoco import Renderer  # isort: skip

SOLIDS = {
    "box": 'type="box" size=".5 .3 .4"',
    "sphere": 'size=".5"',
    "ellipsoid": 'type="ellipsoid" size=".6 .3 .45"',
    "capsule": 'type="capsule" size=".3 .4"',
    "cylinder": 'type="cylinder" size=".4 .3"',
    "plane": 'type="plane" size=".7 .5 .01"',
    "mesh": 'type="mesh" mesh="slab"',
    "hfield": 'type="hfield" hfield="hill"',
}
FLEXES = {
    "rope": 'dim="1" count="9 1 1" spacing=".15 .1 .1" radius=".04"',
    "cloth": 'dim="2" count="7 7 1" spacing=".15 .15 .1" radius=".01" material="ramp"',
    "jelly": 'dim="3" count="3 3 3" spacing=".3 .3 .3" radius=".01"',
    "facets": 'dim="3" count="3 3 3" spacing=".3 .3 .3" radius=".01" flatskin="true"',
}
BALL = '<geom size=".3" pos="0 0 .5"/>'
WORLDS = {
    "layers": '<geom size=".4" pos="0 0 .5" rgba="1 0 0 .4"/><geom size=".3" pos="0 1 .3" material="glow"/>',
    "a sun": BALL + '<light directional="true" pos="2 0 2" dir="-1 .2 -1" ambient=".2 0 0"/>',
    "other lights": BALL + '<light pos="-1 -1 2" castshadow="false"/><light pos="0 0 2" active="false"/>',
    "sites": '<site type="box" size=".2 .3 .1" pos="0 0 .4" rgba="0 1 0 1"/><site size=".3" group="3"/>',
}


@pytest.mark.parametrize("solid", SOLIDS)
@pytest.mark.parametrize("texture", ["ramp", "die"])
@pytest.mark.parametrize("is_uniform", ["false", "true"])
def test_textures_lie_as_in_mujoco(solid, texture, is_uniform):
    if texture == "die" and solid in ("plane", "mesh", "hfield"):
        texture = "tiles"
    material = f'<material name="m" texture="{texture}" texrepeat="2 3" texuniform="{is_uniform}"/>'
    behind = '<camera pos="-.5 2 .4" xyaxes="-1 -.2 0 0 .2 1"/>'
    geom = f'<geom {SOLIDS[solid]} pos="0 0 .8" euler="50 30 20" material="m"/>'
    model, data = staged(geom + behind, assets=material)
    worlds = worlds_of(model)
    for row, (color, _, segments) in zip(rows_of(worlds), assert_as_opengl(model, data, worlds), strict=True):
        is_on_it = (segments[..., 0] == 1) & (row[2][..., 0] == 1)
        assert is_on_it.sum() > 100
        assert np.abs(row[0].astype(int) - color)[is_on_it].mean() < 6


@pytest.mark.parametrize("floor", ["2 1.3", "0 1.3", "0 0"])
def test_planes_of_any_reach_from_both_sides(floor):
    below = '<camera pos="0 -2 -1" xyaxes="1 0 0 0 -.5 1"/>'
    assert_as_opengl(*staged(f'<geom size=".3" pos="0 0 .5"/>{below}', floor=floor), color=2.5)


@pytest.mark.parametrize("world", WORLDS)
def test_lights_layers_and_sites(world):
    assert_as_opengl(*staged(WORLDS[world]))


@pytest.mark.skipif(mujoco.__version__.startswith("3."), reason="its Renderer misreads orthographic depth")
def test_parallel_rays():
    assert_as_opengl(
        *staged(BALL + '<camera pos="0 -2 2" euler="50 0 0" projection="orthographic" fovy="2"/>')
    )


def test_only_the_top_of_the_first_reflective_box_is_a_mirror():
    boxes = '<geom type="box" size=".6 .6 .1" pos="0 0 .2" material="m"/>'
    boxes += '<geom size=".2" pos="0 .3 .6" rgba="1 0 0 1"/>'
    model, data = staged(
        boxes, assets='<material name="m" texture="ramp" rgba=".3 .3 .3 1" reflectance=".7"/>'
    )
    assert_as_opengl(model, data)
    model.mat("floor").reflectance = 0
    assert_as_opengl(model, data)


@pytest.mark.parametrize("flex", FLEXES)
def test_flexes_as_they_fall(flex):
    start = f'<flexcomp name="f" type="grid" pos="0 0 .9" rgba=".9 .6 .2 1" {FLEXES[flex]}>'
    model, data = staged(start + '<pin id="0"/><edge equality="true"/></flexcomp>')
    worlds, pictures = worlds_of(model), []
    for _ in range(2):
        mujoco.mj_step(model, data, 120)
        pictures.append(assert_as_opengl(model, forward(model, data), worlds)[0][2])
    assert (pictures[0][..., 1] == int(mujoco.mjtObj.mjOBJ_FLEX)).sum() > 50
    assert (pictures[0] != pictures[1]).any()


def test_tendons_wrap_and_hang():
    world = """<site name="a" pos="-.9 0 .5"/><site name="top" pos="0 0 1.5"/>
      <site name="c" pos="-.6 -.5 1.2"/>
      <geom name="drum" type="cylinder" size=".3 .2" pos="0 0 .7" euler="90 0 0"/>
      <body pos=".9 0 .5"><joint type="slide"/><geom size=".05"/><site name="b"/></body>"""
    tendons = """<tendon>
      <spatial width=".04" rgba="1 0 0 1">
        <site site="a"/><geom geom="drum" sidesite="top"/><site site="b"/></spatial>
      <spatial width=".03" range="0 2.4" material="glow"><site site="c"/><site site="b"/></spatial>
    </tendon>"""
    model, data = staged(world, more=tendons)
    worlds = worlds_of(model)
    for height in 0, 2.5:
        data.qpos[0] = height
        segments = assert_as_opengl(model, forward(model, data), worlds)[0][2]
        assert {0, 1} == set(segments[segments[..., 1] == int(mujoco.mjtObj.mjOBJ_TENDON), 0])


@pytest.mark.parametrize(
    ("flag", "options"),
    [
        ("FOG", {"fog": True}),
        *(
            (name.upper().rstrip("S"), {"ignore": [name]})
            for name in ("shadows", "reflections", "skybox", "haze")
        ),
    ],
)
def test_each_flag_has_its_switch(flag, options):
    def toggle(scene):
        scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = flag == "FOG"

    model, data = staged('<geom type="box" size=".6 .3 .5" pos="0 0 .6" rgba="1 1 1 1"/>')
    with opengl(model) as theirs, Renderer(model, **SIZE, backend="cpu") as ours:
        usual, expected = shoot(theirs, data), shoot(theirs, data, edit=toggle)
        for actual in rows_of(worlds_of(model, **options))[0], shoot(ours, data, edit=toggle):
            assert_alike(actual, expected)
            changes = np.abs(usual[0].astype(int) - expected[0]).max(axis=-1) > 10
            assert np.median(np.abs(actual[0].astype(int) - expected[0])[changes]) <= 2


def test_edits_to_the_model_show_at_the_next_update():
    world = """<body name="goal" pos="0 0 .4">
        <geom name="goal" type="capsule" size=".2 .2"/></body>
      <geom name="gem" type="mesh" mesh="gem" pos="-.8 0 .4"/>
      <geom type="hfield" hfield="hill" pos=".9 0 .1"/>
      <geom name="unseen" type="box" size=".3 .3 .3" pos="0 -.6 .3" rgba="1 1 1 0"/>"""
    model, data = staged(world)
    worlds, before = worlds_of(model), None
    for array, value in [
        (model.body("goal").pos, [0.2, 0.5, 0.9]),
        (model.geom("goal").size, [0.3, 0.1, 0]),
        (model.geom("goal").rgba, [0, 0, 1, 1]),
        (model.geom("goal").rgba, [1, 0, 1, 0.5]),
        (model.geom("goal").type, int(mujoco.mjtGeom.mjGEOM_CYLINDER)),
        (model.geom("gem").dataid, 1),
        (model.geom("gem").matid, model.mat("glow").id),
        (model.geom("unseen").rgba, 1),
        (model.geom("unseen").group, 3),
        (model.mat("floor").rgba, [1, 0.3, 0.3, 1]),
        (model.mat("floor").texid, model.tex("ramp").id),
        (model.hfield_data, 1),
        (model.light_diffuse, [0, 0.9, 0]),
        (model.light_pos, [-1, -1, 2]),
        (model.vis.headlight.ambient, 0.5),
        (model.light_active, 0),
        (model.cam_fovy, 80),
    ]:
        array[:] = value
        mujoco.mj_setConst(model, data)
        model.stat.extent = 2
        ((color, *_),) = assert_as_opengl(model, forward(model, data), worlds, color=2)
        assert not np.array_equal(color, before)
        before = color


def test_each_world_has_its_own_fields():
    world = """<geom type="box" size=".2 .2 .2" pos="0 0 .4"/>
      <geom type="mesh" mesh="gem" pos="-.8 0 .4" material="ramp"/>
      <geom type="hfield" hfield="hill" pos=".9 0 .1"/><site size=".2" pos="0 0 1"/>"""
    (model, data), random = staged(world), np.random.default_rng(0)
    others = [copy.copy(model) for _ in range(3)]
    for k, other in enumerate(others):
        other.geom_size[1], other.geom_rgba[1, :3] = random.uniform(0.1, 0.4, 3), random.uniform(0, 1, 3)
        other.geom_dataid[2], other.geom_matid[1], other.site_rgba[0, 3] = k % 2, k - 1, k / 2
        other.mat_rgba[:, :3], other.mat_texid[1, 1] = random.uniform(0.4, 1, (3, 3)), 1 + k % 2
        other.mat_reflectance[0], other.hfield_data[:] = 0.1 * k, random.uniform(0, 1, 12)
        other.light_diffuse[0], other.light_ambient[0] = random.uniform(0, 0.8, 3), 0.1 * k
        other.light_castshadow[0], other.cam_fovy[0] = k != 1, 40 + 15 * k
    names = (
        "geom_size geom_rgba geom_dataid geom_matid site_rgba mat_rgba mat_texid mat_reflectance hfield_data"
    )
    names += " light_diffuse light_ambient light_castshadow cam_fovy"
    worlds = worlds_of(model, 3)
    untouched = rows_of(worlds)
    worlds.set_fields(
        **{name: np.stack([getattr(other, name) for other in others]) for name in names.split()}
    )
    for row, other in zip(rows_of(worlds), others, strict=True):
        with opengl(other) as renderer:
            assert_alike(row, shoot(renderer, data))
    worlds.set_fields(**dict.fromkeys(names.split()))
    assert all(np.array_equal(now[0], then[0]) for now, then in zip(rows_of(worlds), untouched, strict=True))


@pytest.mark.parametrize(
    "task",
    ["reacher easy", "quadruped escape", "dog fetch", "ball_in_cup catch", "fish swim", "humanoid_CMU stand"],
)
def test_dm_controls_tasks_after_resets_and_steps(task):
    import_or_skip("dm_control")
    from dm_control import suite

    environment, random = suite.load(*task.split(), task_kwargs={"random": 1}), np.random.default_rng(0)
    model, options = environment.physics.model.ptr, mujoco.MjvOption()
    model.vis.quality.offsamples, options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = 0, False
    # With fewer, a limb next to a camera is over 1% from its exact depth.
    model.vis.quality.numslices, model.vis.quality.numstacks = 56, 32
    worlds = worlds_of(environment)
    environment.reset()
    for _ in range(5):
        environment.step(random.uniform(-0.3, 0.3, model.nu))
    worlds.update([environment.physics])
    with opengl(model) as renderer:
        # Reacher's floor is lit at nine vertices alone, and its hand's camera sees little else.
        for camera, row in enumerate(rows_of(worlds)[: 1 if task == "reacher easy" else None]):
            assert_alike(row, shoot(renderer, environment.physics.data.ptr, camera, options), color=3)
    environment.physics.free()


@pytest.mark.parametrize("task", ["Hopper-v5", "Humanoid-v5", "Pusher-v5"])
def test_gymnasiums_tasks_through_the_same_calls_as_mujocos_renderer(task):
    environment = import_or_skip("gymnasium").make(task)
    environment.reset(seed=0)
    model, data = environment.unwrapped.model, environment.unwrapped.data
    model.vis.quality.offsamples = 0
    with opengl(model) as theirs, Renderer(environment, **SIZE, backend="cpu") as ours:
        for camera in range(-1, model.ncam):
            assert_alike(shoot(ours, data, camera), shoot(theirs, data, camera), color=6)


def test_the_panda_with_mujocos_multisampling(data):
    model = mujoco.MjModel.from_xml_path(str(data / "robots/panda_mjcf/scene.xml"))
    with opengl(model) as theirs, Renderer(model, **SIZE, backend="cpu") as ours:
        for renderer in theirs, ours:
            renderer.update_scene(forward(model))
        assert np.abs(ours.render().astype(int) - theirs.render()).mean() < 3


def test_a_script_may_add_geoms_to_the_scene():
    def decorate(scene):
        for k, kind in enumerate(["ARROW", "ARROW1", "ARROW2", "CAPSULE"]):
            geom, kind = scene.geoms[scene.ngeom], getattr(mujoco.mjtGeom, f"mjGEOM_{kind}")
            mujoco.mjv_initGeom(
                geom, kind, np.zeros(3), np.zeros(3), np.zeros(9), np.float32([1, k / 3, 0, 1])
            )
            mujoco.mjv_connector(
                geom, kind, 0.08, np.array([k / 2 - 0.8, 0, 0.5]), np.array([k / 2 - 0.7, 0, 1.5])
            )
            geom.objid, geom.objtype, geom.category = k, 0, int(mujoco.mjtCatBit.mjCAT_DYNAMIC)
            geom.segid, scene.ngeom = scene.ngeom, scene.ngeom + 1

    model, data = staged("")
    with opengl(model) as theirs, Renderer(model, **SIZE, backend="cpu") as ours:
        for edit in lambda scene: None, decorate, lambda scene: None:
            assert_alike(shoot(ours, data, edit=edit), shoot(theirs, data, edit=edit))
        ours.scene.geoms[0].label = "floor"
        with pytest.raises(bitray.UnsupportedError, match="floor"):
            ours.render()


def test_a_thick_ropes_ends_and_bends():
    rope = (
        '<flexcomp name="r" type="grid" dim="1" count="3 1 1" spacing=".4 .4 .4" radius=".15" pos="0 0 .6">'
    )
    model, data = staged(rope + '<edge equality="true"/></flexcomp>')
    data.qpos[5] += 0.4
    assert_as_opengl(model, forward(model, data))
