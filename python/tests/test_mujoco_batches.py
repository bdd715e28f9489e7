"""`Worlds.render` from MuJoCo Warp, MJX and Gymnasium, each held to the same states as `MjData`."""

import copy

import bitray
import numpy as np
import pytest
from mujoco_support import Worlds, forward, mujoco, opengl, staged
from support import import_or_skip

MODES = "fixed", "track", "trackcom", "targetbody", "targetbodycom"
ARM = """<body name="arm" pos="0 0 .6"><joint axis="0 1 0"/><joint type="slide" axis="1 0 0"/>
  <geom name="arm" type="box" size=".4 .05 .1" pos=".3 0 0" euler="20 0 30" contype="0" conaffinity="0"/>
  <site type="box" size=".1 .05 .15" pos=".7 0 .1" rgba="1 0 0 1"/>
  <camera name="wrist" pos="0 0 1"/>{lights}</body>
  <body name="ball" pos="-.6 0 .3"><joint axis="1 0 0"/>
  <geom size=".2" pos="0 0 .1" material="glow"/></body>"""
LIGHT = '<light mode="{}" target="ball" pos="{} -.5 1" dir="0 .3 -1" cutoff="30" diffuse=".2 .2 .2"/>'
POSITIONS = np.array([[0, 0, 0], [-0.7, 0.3, 1], [-1.9, -0.2, -1]])


def arm():
    return staged(ARM.format(lights="".join(LIGHT.format(mode, k / 9) for k, mode in enumerate(MODES))))[0]


def states(model):
    found = [mujoco.MjData(model) for _ in POSITIONS]
    for data, position in zip(found, POSITIONS, strict=True):
        data.qpos = position
    return [forward(model, data) for data in found]


def worlds_of(model, **options):
    return Worlds(model, len(POSITIONS), width=48, height=32, outputs=["rgb", "depth"], **options)


class Warp:
    def __init__(self, model):
        self.mjw, self.warp = import_or_skip("mujoco_warp"), import_or_skip("warp")
        self.model, self.data = self.mjw.put_model(model), self.mjw.make_data(model, nworld=len(POSITIONS))
        self.pose(POSITIONS)

    def pose(self, positions):
        self.data.qpos.assign(positions.astype(np.float32))
        for stage in self.mjw.kinematics, self.mjw.com_pos, self.mjw.camlight:
            stage(self.model, self.data)

    def set(self, name, values):
        setattr(self.model, name, self.warp.array(values, dtype=getattr(self.model, name).dtype))

    def host(self, array):
        assert isinstance(array, self.warp.array)
        assert array.device == self.data.qpos.device
        return array.numpy()


class Mjx:
    def __init__(self, model):
        self.jax, mjx = import_or_skip("jax"), import_or_skip("mujoco.mjx")
        model = copy.copy(model)
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        self.model, rest = mjx.put_model(model), mjx.make_data(model)

        def pose(qpos):
            data = mjx.kinematics(self.model, rest.replace(qpos=qpos))
            return mjx.camlight(self.model, mjx.com_pos(self.model, data))

        with self.jax.default_matmul_precision("highest"):
            self.data = self.jax.jit(self.jax.vmap(pose))(POSITIONS)

    def set(self, name, values):
        self.model = self.model.replace(**{name: self.jax.numpy.asarray(values)})

    def host(self, array):
        assert isinstance(array, self.jax.Array)
        assert array.device == self.data.qpos.device
        return np.asarray(array)


def assert_same_but_for_rounding(simulator, actual, expected):
    rgb, depth = (simulator.host(actual[name]) for name in ("rgb", "depth"))
    assert rgb.shape == expected["rgb"].shape
    assert (np.abs(rgb.astype(int) - expected["rgb"]).max(axis=-1) > 1).mean() < 0.002
    assert np.isclose(depth, expected["depth"], rtol=1e-3).mean() > 0.998


@pytest.mark.parametrize("simulator", [Warp, Mjx])
def test_a_simulators_batch_gives_its_own_arrays_and_its_model_the_fields(simulator):
    model = arm()
    simulator, worlds, reference = simulator(model), worlds_of(model), worlds_of(model)
    plain = reference.render(states(model))
    assert isinstance(plain["rgb"], np.ndarray)
    assert_same_but_for_rounding(simulator, worlds.render(simulator.data), plain)

    colors = np.tile(model.geom_rgba, (3, 1, 1))
    colors[:, model.geom("arm").id, :3] = np.eye(3)
    simulator.set("geom_rgba", colors)
    reference.set_fields(geom_rgba=colors)
    painted = reference.render(states(model))
    assert (painted["rgb"] != plain["rgb"]).mean() > 0.01
    assert_same_but_for_rounding(simulator, worlds.render(simulator.data, simulator.model), painted)
    simulator.set("geom_rgba", model.geom_rgba[None])
    assert_same_but_for_rounding(simulator, worlds.render(simulator.data, simulator.model), plain)


def test_mjx_renders_within_jit_vmap_and_scan_with_the_bits_of_an_eager_call():
    model = arm()
    simulator, worlds = Mjx(model), worlds_of(model)
    jax, data, eager = simulator.jax, simulator.data, worlds_of(model).render(simulator.data)
    np.testing.assert_array_equal(jax.jit(worlds.render)(data)["rgb"], eager["rgb"])
    mapped = jax.jit(jax.vmap(worlds.render))(data)["depth"]
    np.testing.assert_array_equal(mapped, eager["depth"].reshape(3, 2, 32, 48), strict=True)

    def step(data, _):
        return jax.tree.map(lambda array: jax.numpy.roll(array, 1, axis=0), data), worlds.render(data)[
            "depth"
        ]

    depths = jax.lax.scan(step, data, length=2)[1]
    np.testing.assert_array_equal(depths, [eager["depth"], np.roll(eager["depth"], 2, axis=0)])
    worlds.set_fields(cam_fovy=model.cam_fovy / 2)
    assert (worlds.render(data)["depth"] != eager["depth"]).any()


def test_a_model_that_vmap_randomises_gives_each_world_its_fields():
    model = arm()
    simulator, worlds, reference = Mjx(model), worlds_of(model), worlds_of(model)
    colors = np.tile(model.geom_rgba, (3, 1, 1))
    colors[:, model.geom("arm").id, :3] = np.eye(3)
    reference.set_fields(geom_rgba=colors)

    def render(shared, rgba, data):
        return worlds.render(data, shared.replace(geom_rgba=rgba))["rgb"]

    mapped = simulator.jax.jit(simulator.jax.vmap(render, (None, 0, 0)))(
        simulator.model, colors, simulator.data
    )
    np.testing.assert_array_equal(mapped.reshape(6, 32, 48, 4), reference.render(simulator.data)["rgb"])


def test_fields_come_from_the_gpu(cuda):
    model, torch = arm(), import_or_skip("torch")
    on_gpu, on_host = worlds_of(model, backend=cuda), worlds_of(model, backend=cuda)
    sizes = np.float32(model.geom_size * np.reshape([1, 0.5, 2], (3, 1, 1)))
    on_gpu.set_fields(geom_size=torch.as_tensor(sizes, device="cuda"))
    on_host.set_fields(geom_size=sizes)
    np.testing.assert_array_equal(*(each.render(states(model))["depth"] for each in (on_gpu, on_host)))


def test_a_diverged_world_is_flagged_and_spoils_no_other():
    model = arm()
    simulator = Warp(model)
    worlds = Worlds(
        model, 3, outputs=["rgb", "semantic", "diverged"], output_format=bitray.OutputFormat(signed=True)
    )
    sound = {name: array.numpy() for name, array in worlds.render(simulator.data).items()}
    assert (worlds.labels.segmentation(sound["semantic"])[sound["semantic"] < 0] == -1).all()
    simulator.pose(np.where([[0], [1], [0]], np.nan, POSITIONS))
    images = worlds.render(simulator.data)
    assert images["diverged"].numpy().tolist() == [0, 0, 1, 1, 0, 0]
    np.testing.assert_array_equal(images["rgb"].numpy()[[0, 1, 4, 5]], sound["rgb"][[0, 1, 4, 5]])
    with pytest.raises(bitray.InputError, match=r"world \(overlay\) 1"):
        worlds_of(model, backend="cpu").render(states(model)[:1] + [diverged_state(model)] * 2)


def diverged_state(model):
    state = states(model)[0]
    state.geom_xpos[-1] = np.nan
    return state


def test_what_a_batch_cannot_give_is_refused():
    model = arm()
    simulator, worlds = Mjx(model), worlds_of(model)
    with pytest.raises(bitray.UnsupportedError, match="only render works within jit"):
        simulator.jax.jit(worlds.update)(simulator.data)
    with pytest.raises(bitray.InputError, match="data has 3 worlds, but there are 2"):
        simulator.jax.jit(Worlds(model, 2).render)(simulator.data)
    with pytest.raises(bitray.InputError, match="there are 2 worlds"):
        Worlds(model, 2).render(simulator.data)
    simulator.set("geom_rgba", np.tile(model.geom_rgba, (2, 1, 1)))
    with pytest.raises(bitray.InputError, match="geom_rgba has the shape"):
        worlds.render(simulator.data, simulator.model)


def test_each_world_may_have_a_model_of_its_own():
    models = [arm() for _ in POSITIONS]
    models[1].geom("arm").size, models[2].cam("front").fovy = [0.2, 0.3, 0.1], 30
    data = [states(model)[world] for world, model in enumerate(models)]
    together = worlds_of(arm(), cameras="front").render(data, models)["depth"]
    for world, model in enumerate(models):
        alone = worlds_of(model, cameras="front").render(states(model))["depth"]
        np.testing.assert_allclose(together[world], alone[world], rtol=1e-4)


@pytest.mark.parametrize(("name", "mode", "camera"), [("Hopper-v5", "async", 0), ("Reacher-v5", "sync", -1)])
def test_a_vector_of_environments_gains_the_pixels_that_mujoco_draws(name, mode, camera):
    gymnasium = import_or_skip("gymnasium")
    from bitray.mujoco.gymnasium import AddPixels

    options = {"context": "spawn"} if mode == "async" else {}
    plain = gymnasium.make_vec(name, 2, vectorization_mode=mode, vector_kwargs=options)
    envs = AddPixels(plain, width=128, height=64, backend="cpu")
    envs.action_space.seed(0)
    first, _ = envs.reset(seed=0)
    for _ in range(8):
        observation, *_ = envs.step(envs.action_space.sample())
    assert observation in envs.observation_space
    assert (observation["pixels"] != first["pixels"]).any()
    for pixels, data in zip(observation["pixels"], plain.get_attr("data"), strict=True):
        data.model.vis.quality.offsamples = 0
        with opengl(data.model, 128, 64) as renderer:
            renderer.update_scene(data, camera)
            assert np.abs(renderer.render().astype(int) - pixels).mean() < 3
    only = AddPixels(plain, pixels_only=True, backend="cpu")
    assert only.reset()[0].shape == only.observation_space.shape == (2, 64, 64, 3)
    floats = AddPixels(plain, output_format=bitray.OutputFormat(color="float32", channels_first=True))
    assert floats.reset()[0] in floats.observation_space
    assert floats.single_observation_space["pixels"].shape == (4, 64, 64)
    envs.close()
