"""A Gymnasium vector environment: quadrotors fly to a red ball that they see with one small camera."""

from typing import Any

import bitray
import gymnasium as gym
import numpy as np
import numpy.typing as npt
from bitray import poses, variations
from gymnasium.vector.utils import batch_space

Array = npt.NDArray[Any]

#: Seconds in a step, and steps in an episode.
STEP, EPISODE = 0.15, 24
#: The speeds that a full action asks for: forward and up in m/s, and turning left in rad/s.
TOP_SPEEDS = np.array([1.6, 1.0, 1.5])
#: The share of the gap to those speeds that the flight controller closes in a step.
RESPONSE = 0.6
#: An episode succeeds this near the ball's centre, in metres.
GOAL = 0.6
CAMERA_MOUNT = poses.from_translation([0.12, 0, 0.03])


def arena() -> bitray.Scene:
    """A chequered floor under a sky."""
    squares = np.array([[110, 170], [170, 110]], np.uint8)[..., None].repeat(3, axis=2)
    tiles = bitray.Texture(squares, nearest=True, transform=[[20, 0, 0], [0, 20, 0]])
    floor = bitray.Instance(bitray.Mesh.plane([40, 40]), [bitray.Material.textured(tiles)])
    return bitray.Scene([floor], background=bitray.Gradient([0.2] * 3, [0.6, 0.7, 0.8], [0.2, 0.4, 0.8]))


class QuadrotorEnv(gym.vector.VectorEnv[Array, Array, Array]):
    """Each world has its own quadrotor, ball and sky. The reward is the progress toward the ball, in metres.

    An action is the (forward, up, turn left) speeds for the flight controller, each from -1 to 1. An
    environment whose episode has ended starts the next at its next step.
    """

    def __init__(self, num_envs: int, size: int = 16) -> None:
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space = gym.spaces.Box(0, 255, (size, size, 3), np.uint8)
        self.single_action_space = gym.spaces.Box(-1, 1, (3,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self.renderer = bitray.Renderer(
            arena(),
            width=size,
            height=size,
            cameras=num_envs,
            outputs=["rgb"],
            overlays=num_envs,
            slots_per_overlay=6,
        )
        ball = bitray.Instance(bitray.Mesh.sphere(0.35, 16), [bitray.Material.matte([1, 0.02, 0.02])])
        for asset in bitray.quadrotor(), ball:
            self.renderer.spawn(range(num_envs), asset)
        self.renderer.set_overlays(np.arange(num_envs)[:, None])

        self.position, self.speeds, self.target, self.sky = np.zeros((4, num_envs, 3))
        self.yaw, self.age = np.zeros((2, num_envs))
        self.ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        """Starts every episode anew."""
        super().reset(seed=seed)
        self.ended[:] = False
        self._restart(~self.ended)
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Flies every quadrotor for one step."""
        before = self._distance()
        self.speeds += RESPONSE * (np.clip(actions, -1, 1) * TOP_SPEEDS - self.speeds)
        forward, up, turn = STEP * self.speeds.T
        self.yaw += turn
        self.position += np.stack([forward * np.cos(self.yaw), forward * np.sin(self.yaw), up], axis=1)
        self.position[:, 2] = np.maximum(self.position[:, 2], 0.1)
        self.age += 1
        rewards = np.where(self.ended, 0, before - self._distance())
        self._restart(self.ended)
        terminated = self._distance() < GOAL
        truncated = ~terminated & (self.age >= EPISODE)
        self.ended = terminated | truncated
        return self._observe(), rewards, terminated, truncated, {}

    def _distance(self) -> Array:
        return np.asarray(np.linalg.norm(self.target - self.position, axis=1))

    def _restart(self, which: Array) -> None:
        random, count = self.np_random, int(which.sum())
        self.position[which], self.speeds[which], self.age[which] = [0, 0, 2], 0, 0
        self.yaw[which] = random.uniform(-np.pi, np.pi, count)
        bearing = self.yaw[which] + random.uniform(-0.75, 0.75, count)
        self.target[which] = np.stack(
            [3 * np.cos(bearing), 3 * np.sin(bearing), random.uniform(0.6, 3.4, count)], 1
        )
        self.sky[which] = random.uniform(0.7, 1.2, (count, 1))

    def _observe(self) -> Array:
        heading = poses.from_axis_angle(self.position, [0, 0, 1], self.yaw)
        bodies = poses.compose(heading, poses.from_axis_angle([0, 0, 0], [0, 1, 0], 0.05 * self.speeds[:, 0]))
        self.renderer.set_base(np.stack([bodies, poses.from_translation(self.target)], axis=1))
        self.renderer.set_joints(self.age[:, None] * [-2, 2, -2, 2])
        self.renderer.set_cameras(bitray.cameras.from_fov(poses.compose(bodies, CAMERA_MOUNT), 100))
        self.renderer.set_atmospheres(variations.atmospheres(background=self.sky))
        return self.renderer.render()["rgb"].numpy()[..., :3]
