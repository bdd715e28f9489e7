"""Rendering within JAX's `jit`, `vmap` and `scan`."""

from collections.abc import Callable
from typing import Any

from ._guard import guarded
from ._renderer import Renderer
from ._step import Step
from ._xla import traceable

__all__ = ["wrap"]


@guarded
def wrap(
    renderer: Renderer, pose: Callable[..., object], *, cameras: int | None = None
) -> Callable[..., dict[str, Any]]:
    """A JAX function that hands its arguments to `pose`, renders, and returns the outputs by name.

    It is one call through XLA's foreign function interface, which writes straight into XLA's buffers. Its
    results have no gradient.

    Args:
        renderer: One on the CPU serves JAX on the CPU, and one on CUDA serves JAX on that GPU as well.
        pose: A setter of the renderer's, or a function that calls some. It runs at each step, and not while
            JAX traces. Its arguments may be any pytrees, whose arrays it can only pass on to setters.
        cameras: The number that one call renders, by default all. Under `vmap`, give each example's share:
            the examples are then one batch, and `pose` gets their arrays with the mapped axes first.
    """
    step = Step(renderer, lambda arguments, _: pose(*arguments[0], **arguments[1]))
    render = traceable(step, renderer.settings.cameras if cameras is None else cameras)
    return lambda *args, **keywords: render((args, keywords), None)
