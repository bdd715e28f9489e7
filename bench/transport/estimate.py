"""Statistics of images that were rendered with independent seeds, stacked as (seeds, H, W, 3)."""

from dataclasses import dataclass

import numpy as np

from .meshes import Floats


@dataclass(frozen=True)
class Estimate:
    mean: Floats
    variance: Floats
    """Of the mean. It comes from the spread between seeds, so it holds for stratified samplers too."""

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        return cls(draws.mean(axis=0, dtype=float), draws.var(axis=0, dtype=float, ddof=1) / len(draws))

    def deviations_from(self, other: "Estimate", slack: float, least_variance: float) -> Floats:
        """By how many standard deviations the means differ, beyond the share `slack` of `other`'s."""
        excess = np.maximum(np.abs(self.mean - other.mean) - slack * other.mean, 0)
        deviations: Floats = excess / np.sqrt(np.maximum(self.variance + other.variance, least_variance))
        return deviations


def tiles(images: Floats, count: int) -> Floats:
    """Each image's means over `count` x `count` tiles."""
    seeds, side = images.shape[:2]
    means: Floats = images.reshape(seeds, count, side // count, count, -1, 3).mean(axis=(2, 4), dtype=float)
    return means
