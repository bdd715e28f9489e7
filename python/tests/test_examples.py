import importlib

import numpy as np
import pytest
from support import ROOT, import_or_skip

import_or_skip("gymnasium")


@pytest.fixture
def training(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python/examples")
    return importlib.import_module("train_quadrotor")


def test_a_seed_replays_and_episodes_restart(training):
    def run(seed):
        env = training.QuadrotorEnv(3)
        env.reset(seed=seed)
        steps = [env.step(np.zeros((3, 3), np.float32)) for _ in range(training.EPISODE + 1)]
        assert [step[3].all() for step in steps[-3:]] == [False, True, False]
        assert env.observation_space.contains(steps[-1][0])
        return np.array([step[0] for step in steps])

    assert np.array_equal(run(1), run(1))
    assert not np.array_equal(run(1), run(2))


def test_the_reward_rises_beyond_what_flying_blind_can_earn(training):
    rounds = list(training.train(training.QuadrotorEnv(128), rounds=10))
    (first_reward, _), (last_reward, arrived) = rounds[0], rounds[-1]
    assert first_reward < 0.2
    assert last_reward > 2
    assert arrived > 0.6


def test_playgrounds_cartpole_sees_what_mujoco_draws(monkeypatch):
    import_or_skip("mujoco_playground")
    from mujoco_support import forward, mujoco, opengl

    monkeypatch.syspath_prepend(ROOT / "python/examples")
    example = importlib.import_module("playground_cartpole")
    steps = example.roll_out(4, 60)(example.jax.random.PRNGKey(0))
    assert steps["done"].any()
    np.testing.assert_array_equal(steps["pixels"][0, ..., 2], steps["pixels"][2, ..., 0])
    model = example.PixelCartpole(1).mj_model
    model.vis.quality.offsamples = 0
    data = mujoco.MjData(model)
    with opengl(model, 64, 64) as renderer:
        for pixels, qpos in zip(steps["pixels"][::10], steps["qpos"][::10], strict=True):
            data.qpos = qpos
            renderer.update_scene(forward(model, data), "fixed")
            assert np.abs(renderer.render().mean(axis=-1) - (pixels[..., 2] + 0.5) * 255).mean() < 2
