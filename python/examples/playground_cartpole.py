"""MuJoCo Playground's pixel cartpole, with bitray as its camera. It needs `pip install playground`."""

import argparse
import time
from typing import Any

import jax
import jax.numpy as jnp
from bitray import OutputFormat
from bitray.mujoco import Worlds
from mujoco_playground import wrapper
from mujoco_playground._src.dm_control_suite import cartpole

EPISODE, STACKED_FRAMES, PIXELS = 250, 3, "pixels/view_0"


class PixelCartpole(cartpole.Balance):  # type: ignore[misc]
    """It has the observations, the reward and the endings of `CartpoleBalance` with `vision=True`.

    Like any Playground environment it is written for one world. `vmap` it over `count` of them.
    """

    def __init__(self, count: int, impl: str = "jax") -> None:
        overrides = {"ctrl_dt": 0.02, "episode_length": EPISODE, "impl": impl}
        super().__init__(False, False, cartpole.default_config(), overrides)
        self._get_reward = self._dense_vision_reward
        self.worlds = Worlds(
            self.mj_model,
            count,
            cameras="fixed",
            outputs=["rgb", "diverged"],
            output_format=OutputFormat(alpha=False, color="float32"),
        )

    @property
    def observation_size(self) -> dict[str, tuple[int, ...]]:
        """The shape of one world's observation."""
        settings = self.worlds.renderer.settings
        return {PIXELS: (settings.height, settings.width, STACKED_FRAMES)}

    def reset(self, rng: jax.Array) -> Any:
        """Starts an episode, whose first frame fills the stack."""
        state, terms = super().reset(rng), dict[str, Any]()
        self._get_reward(state.data, jnp.zeros(1), state.info, terms)
        frames = self._grey(state.data).repeat(STACKED_FRAMES, axis=-1)
        return state.replace(obs={PIXELS: frames}, metrics=jax.tree.map(jnp.zeros_like, terms))

    def step(self, state: Any, action: jax.Array) -> Any:
        """An episode ends once the cart leaves the picture or the pole falls."""
        moved = super().step(state, action)
        frames = jnp.concatenate([state.obs[PIXELS][..., 1:], self._grey(moved.data)], axis=-1)
        cart, pole = jnp.abs(moved.data.qpos)
        has_failed = (cart > 3) | (pole > jnp.pi / 2)
        return moved.replace(obs={PIXELS: frames}, done=jnp.maximum(moved.done, has_failed))

    def _grey(self, data: Any) -> jax.Array:
        return self.worlds.render(data)["rgb"][0].mean(axis=-1, keepdims=True) - 0.5


def roll_out(count: int, steps: int, impl: str = "jax") -> Any:
    """A compiled function of a key. It takes random actions under Brax's wrappers, and follows one world."""
    env = wrapper.wrap_for_brax_training(PixelCartpole(count, impl), episode_length=EPISODE)

    def step(state: Any, action: jax.Array) -> tuple[Any, dict[str, Any]]:
        state = env.step(state, action)
        return state, {"pixels": state.obs[PIXELS][0], "qpos": state.data.qpos[0], "done": state.done}

    def run(key: jax.Array) -> Any:
        actions = jax.random.uniform(key, (steps, count, 1), minval=-1)
        return jax.lax.scan(step, env.reset(jax.random.split(key, count)), actions)[1]

    return jax.jit(run)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=64)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--impl", choices=["jax", "warp"], default="jax", help="MJX's physics")
    arguments = parser.parse_args()
    run = roll_out(arguments.worlds, arguments.steps, arguments.impl)
    jax.block_until_ready(run(jax.random.PRNGKey(0)))
    start = time.perf_counter()
    episodes = int(run(jax.random.PRNGKey(1))["done"].sum())
    rate = arguments.worlds * arguments.steps / (time.perf_counter() - start)
    print(f"{rate:,.0f} steps a second; {episodes} episodes ended")
