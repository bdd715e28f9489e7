"""Random numbers that are the same on every platform, and in Rust."""

from typing import NamedTuple

import numpy as np

from . import _native
from ._arrays import ArrayLike, Floats, broadcast, floats, from_bytes, integers, map_rows
from ._native import Xorshift32

__all__ = ["LogProb", "Xorshift32", "hashed_normal", "hashed_uniform", "normal_log_prob", "streams"]


def streams(seed: int, count: int) -> list[Xorshift32]:
    """Generators of which the i-th starts from `seed + i`, as RLtools' array engine has them."""
    return [Xorshift32((seed + index) % 2**32) for index in range(count)]


def hashed_uniform(seed: ArrayLike, *keys: ArrayLike, dimension: ArrayLike = 0) -> Floats:
    """Numbers in [0, 1) that depend only on these 32-bit integers (say a world and a step)."""
    return _hashed(seed, *keys, dimension, normal=False)


def hashed_normal(seed: ArrayLike, *keys: ArrayLike, dimension: ArrayLike = 0) -> Floats:
    """Likewise, standard normal numbers."""
    return _hashed(seed, *keys, dimension, normal=True)


def _hashed(*keys: ArrayLike, normal: bool) -> Floats:
    columns = broadcast([(integers("each key", key), 0) for key in keys])
    numbers = _native.hashed(np.stack(columns, axis=-1).tobytes(), len(columns), normal)
    return from_bytes(numbers, "float32", columns[0].shape)


class LogProb(NamedTuple):
    """The logarithm of a normal density, and its derivatives."""

    value: Floats
    d_mean: Floats
    d_log_std: Floats
    d_sample: Floats


def normal_log_prob(mean: ArrayLike, log_std: ArrayLike, sample: ArrayLike) -> LogProb:
    """The normal distribution as policy gradients use it."""
    arguments = floats("mean", mean), floats("log_std", log_std), floats("sample", sample)
    return LogProb(*np.moveaxis(map_rows("normal", (4,), *((each, 0) for each in arguments)), -1, 0))
