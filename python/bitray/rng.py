"""Random numbers that are the same on every platform, and in Rust."""

from typing import NamedTuple

import numpy as np

from . import _native
from ._arrays import ArrayLike, Floats, broadcast, floats, from_bytes, integers, map_rows
from ._guard import guarded, guarded_methods

__all__ = ["LogProb", "Xorshift32", "hashed_normal", "hashed_uniform", "normal_log_prob", "streams"]


@guarded_methods
class Xorshift32(_native.Xorshift32):
    """Marsaglia's xorshift generator with shifts 13, 17 and 5, seeded and sampled as RLtools does."""

    @guarded
    def __new__(cls, seed: int = 0) -> "Xorshift32":
        """The generator of a 32-bit seed."""
        return super().__new__(cls, seed)

    @property
    def state(self) -> int:
        """The whole state, to save and to restore. It is never 0."""
        return self.__getstate__()

    @state.setter
    def state(self, state: int) -> None:
        self.__setstate__(state)

    def uniform_int(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        return super().uniform_int(low, high)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number from `low` to `high`; rounding can reach either end."""
        return super().uniform(low, high)

    def normal(self, mean: float = 0.0, std: float = 1.0) -> float:
        """A normal sample. It takes two steps."""
        return super().normal(mean, std)


@guarded
def streams(seed: int, count: int) -> list[Xorshift32]:
    """Generators of which the i-th starts from `seed + i`, as RLtools' array engine has them."""
    return [Xorshift32((seed + index) % 2**32) for index in range(count)]


@guarded
def hashed_uniform(seed: ArrayLike, *keys: ArrayLike, dimension: ArrayLike = 0) -> Floats:
    """Numbers in [0, 1) that depend only on these 32-bit integers (say a world and a step)."""
    return _hashed(seed, *keys, dimension, normal=False)


@guarded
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


@guarded
def normal_log_prob(mean: ArrayLike, log_std: ArrayLike, sample: ArrayLike) -> LogProb:
    """The normal distribution as policy gradients use it."""
    arguments = floats("mean", mean), floats("log_std", log_std), floats("sample", sample)
    return LogProb(*np.moveaxis(map_rows("normal", (4,), *((each, 0) for each in arguments)), -1, 0))
