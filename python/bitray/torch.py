"""Rendering as a PyTorch operator, which `torch.compile` takes with no graph break."""

import itertools
import weakref
from collections.abc import Callable

import torch

from ._arrays import describe
from ._guard import guarded
from ._renderer import Renderer
from ._step import Step

__all__ = ["wrap"]

#: An operator takes only tensors and numbers, so a number stands for each step.
_STEPS: "weakref.WeakValueDictionary[int, Step]" = weakref.WeakValueDictionary()
_KEYS = itertools.count()


def _render(key: int, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> None:
    step = _STEPS[key]
    with step.rendering(dict(zip(step.layouts, outputs, strict=True))) as lend:
        step.pose(*(lend(tensor.contiguous()) for tensor in inputs))


# It fills tensors that the graph makes. Their shapes are then part of the graph, by which PyTorch caches
# compiled code between processes.
_operator = torch.library.custom_op(
    "bitray::render",
    _render,
    mutates_args=["outputs"],
    tags=[torch.Tag.cudagraph_unsafe, torch.Tag.needs_exact_strides],
)


@guarded
def wrap(renderer: Renderer, pose: Callable[..., object]) -> Callable[..., dict[str, torch.Tensor]]:
    """A function that hands its tensors to `pose`, renders, and returns the outputs by name.

    They are on the renderer's device, and have no gradient.

    Args:
        renderer: Give it an `OutputFormat` with `signed=True` for ids that PyTorch can compute with.
        pose: A setter of the renderer's, or a function that calls some. It runs at each step, and not while
            PyTorch traces. It can only pass its arguments on to setters.
    """
    step, key, device = Step(renderer, pose), next(_KEYS), torch.device(describe(renderer._place))
    _STEPS[key] = step

    def render(*inputs: torch.Tensor) -> dict[str, torch.Tensor]:
        outputs = {
            name: torch.empty(layout.shape, dtype=getattr(torch, layout.dtype), device=device)
            for name, layout in step.layouts.items()
        }
        _operator(key, [tensor.detach() for tensor in inputs], list(outputs.values()))
        return outputs

    return render
