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
