"""The camera sensor in an environment of mjlab's, beside mjlab's own."""

import copy
import importlib

import numpy as np
from mujoco_support import forward, mujoco, opengl
from support import import_or_skip

mjlab, torch = import_or_skip("mjlab"), import_or_skip("torch")
ours = importlib.import_module("bitray.mujoco.mjlab")
VIEW = {
    "pos": (0, -3, 1.8),
    "quat": (0.77, 0.64, 0, 0),
    "width": 64,
    "height": 48,
    "data_types": ("rgb", "depth", "segmentation"),
}


def drawn_by_mujoco(sim, world):
    model = copy.copy(sim.mj_model)
    model.geom_rgba, model.vis.quality.offsamples = sim.model.geom_rgba[world].numpy(), 0
    data = mujoco.MjData(model)
    for name in "qpos", "mocap_pos", "mocap_quat":
        setattr(data, name, getattr(sim.data, name)[world].numpy())
    with opengl(model, VIEW["width"], VIEW["height"]) as renderer:
        renderer.update_scene(forward(model, data), "ours")
        renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        return renderer.render()


def test_it_has_mjlabs_geometry_at_each_step_and_mujocos_colours_after_each_randomisation():
    from mjlab.envs import ManagerBasedRlEnv
    from mjlab.envs.mdp import dr
    from mjlab.managers import EventTermCfg, RewardTermCfg, SceneEntityCfg
    from mjlab.sensor import CameraSensorCfg
    from mjlab.tasks.cartpole.cartpole_env_cfg import cartpole_swingup_env_cfg

    cfg = cartpole_swingup_env_cfg()
    cfg.scene.num_envs = 3
    cfg.scene.sensors = CameraSensorCfg("theirs", **VIEW), ours.CameraSensorCfg("ours", **VIEW)
    paint = {"asset_cfg": SceneEntityCfg("cartpole", geom_names=".*"), "ranges": (0.1, 1), "axes": [0, 1, 2]}
    cfg.events["paint"] = EventTermCfg(func=dr.geom_rgba, mode="reset", params={**paint, "operation": "abs"})
    # Rewards come before the step's last `forward`.
    cfg.rewards["peek"] = RewardTermCfg(
        func=lambda env: env.scene["ours"].data.depth.mean((1, 2, 3)), weight=1
    )
    env = ManagerBasedRlEnv(cfg, device="cpu")
    for _ in range(2):
        env.reset()
        for _ in range(6):
            env.step(torch.tensor([[1.0], [-1], [0.3]]))
            expected, actual = env.scene["theirs"].data, env.scene["ours"].data
            for name in VIEW["data_types"]:
                assert getattr(actual, name).shape == getattr(expected, name).shape
                assert getattr(actual, name).dtype == getattr(expected, name).dtype
            is_same = (actual.segmentation == expected.segmentation).all(-1)
            assert (
                is_same & torch.isclose(actual.depth, expected.depth, rtol=1e-3)[..., 0]
            ).float().mean() > 0.999
        assert env.scene["ours"].data is actual
        for world, pixels in enumerate(actual.rgb.numpy()):
            assert np.abs(drawn_by_mujoco(env.sim, world).astype(int) - pixels).mean() < 2

    env.sim.data.qpos[1] = np.nan
    env.sim.forward()
    assert env.scene["ours"].data.diverged.tolist() == [False, True, False]
