"""Outputs as a neural network takes them."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt


@dataclass(frozen=True, kw_only=True)
class OutputFormat:
    """The layout and the dtypes of a renderer's outputs, which its device writes."""

    #: Whether `rgb` has its fourth channel.
    alpha: bool = True
    #: The dtype of `rgb`. A float is the one nearest to the byte over 255.
    color: Literal["uint8", "float16", "float32"] = "uint8"
    #: Whether an image of several channels is (N, C, H, W), in place of (N, H, W, C).
    channels_first: bool = False
    #: The value of a miss in `depth`, `range`, `points`, `camera_points` and `probe_distance`.
    miss: float = math.inf
    #: Whether ids and flags are int32, which PyTorch can compare and index with. A miss's id is then -1.
    signed: bool = False


def as_default(output_format: OutputFormat, output: str, array: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """An output in the default layout and dtype, which pictures and files are made from."""
    if output_format.channels_first and array.ndim == 4:
        array = np.moveaxis(array, 1, -1)
    if output == "rgb" and array.dtype != np.uint8:
        array = np.rint(array.astype(np.float32) * 255).astype(np.uint8)
    if output == "rgb" and not output_format.alpha:
        array = np.concatenate([array, np.full_like(array[..., :1], 255)], axis=-1)
    return np.ascontiguousarray(array)
