"""Teaches quadrotors to fly to a ball from pixels: a linear policy, trained by REINFORCE in NumPy."""

from collections.abc import Iterator

import numpy as np
from quadrotor_env import EPISODE, Array, QuadrotorEnv

#: The deviation of the exploring actions, the discount, and the length of a step of the weights.
NOISE, DISCOUNT, RATE = 0.5, 0.8, 0.35


def features(images: Array) -> Array:
    """How red each block of a 4 x 4 grid is, as a share of all, and a constant."""
    red = np.maximum(images[..., 0].astype(np.float32) - images[..., 1], 0)
    blocks = red.reshape(len(red), 4, red.shape[1] // 4, 4, -1).sum(axis=(2, 4)).reshape(len(red), -1)
    return np.hstack([blocks / (blocks.sum(axis=1, keepdims=True) + 50), np.full((len(red), 1), 0.3)])


def train(env: QuadrotorEnv, rounds: int, seed: int = 0) -> Iterator[tuple[float, float]]:
    """Yields the mean reward of each round's episodes, and the share that reached the ball."""
    random = np.random.default_rng(seed)
    weights = np.zeros((features(env.reset(seed=seed)[0]).shape[1], 3))
    for _ in range(rounds):
        images, _ = env.reset()
        flying, steps = np.ones(env.num_envs, bool), []
        for _ in range(EPISODE):
            seen, noise = features(images), random.normal(size=(env.num_envs, 3))
            images, rewards, arrived, _, _ = env.step(seen @ weights + NOISE * noise)
            steps.append((seen, noise * flying[:, None], rewards * flying))
            flying &= ~arrived

        returns, gradient = np.zeros(env.num_envs), np.zeros_like(weights)
        for seen, noise, rewards in reversed(steps):
            returns = rewards + DISCOUNT * returns
            gradient += seen.T @ (noise * (returns - returns.mean())[:, None])
        weights += RATE * gradient / np.linalg.norm(gradient, axis=0)
        yield float(sum(rewards.mean() for _, _, rewards in steps)), float(1 - flying.mean())


if __name__ == "__main__":
    for index, (reward, arrived) in enumerate(train(QuadrotorEnv(256), rounds=12)):
        print(f"round {index:2}  reward {reward:5.2f}  arrived {arrived:4.0%}  {'#' * int(20 * reward)}")
