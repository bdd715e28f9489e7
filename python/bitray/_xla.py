"""A step as a call through XLA's foreign function interface."""

import contextlib
import functools
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ._arrays import HOST, place_of
from ._errors import InputError
from ._guard import BARRIERS
from ._step import Step

#: It takes two pytrees. `vmap` gives every array of the first its axis, and leaves shared ones of the second.
Render: TypeAlias = Callable[[Any, Any], dict[str, Any]]


_this_thread = threading.local()


def _wait_for_steps() -> None:
    """JAX returns from a compiled function before it has run. A step within one must not wait for itself."""
    if not getattr(_this_thread, "is_in_step", False):
        # A step's error belongs to whoever reads its results.
        with contextlib.suppress(jax.errors.JaxRuntimeError):
            jax.effects_barrier()


BARRIERS.append(_wait_for_steps)


def traceable(step: Step, cameras: int) -> Render:
    """The step as a JAX function of so many of its cameras."""
    total = step.renderer.settings.cameras
    if cameras < 1 or total % cameras or any(it.shape[0] * cameras % total for it in step.layouts.values()):
        raise InputError(f"a call has {cameras} cameras, which is no even share of the renderer's {total}")
    render = _mappable(step, cameras, total)
    return lambda each, shared: render(*jax.lax.stop_gradient((each, shared)))


def _mappable(step: Step, cameras: int, total: int) -> Render:
    def run(_: object, out: dict[str, Any], *arguments: Any) -> None:
        if cameras != total:
            raise InputError(f"a call has {cameras} cameras, but the renderer has {total}; map it over all")
        targets = {name: np.asarray(it) if place_of(it) == HOST else it for name, it in out.items()}
        _this_thread.is_in_step = True
        try:
            with step.rendering(targets) as lend:
                step.pose(*jax.tree.map(lend, arguments))
        finally:
            _this_thread.is_in_step = False

    shapes = {
        name: jax.ShapeDtypeStruct((shape[0] * cameras // total, *shape[1:]), dtype)
        for name, (_, _, shape, dtype) in step.layouts.items()
    }
    # Noise and flow depend on the frames before, so XLA must neither merge calls nor move them out of loops.
    call = buffer_callback(run, shapes, has_side_effect=True)
    if cameras == total:
        in_turn: Render = jax.custom_batching.sequential_vmap(call)
        return in_turn
    wider = functools.cache(lambda size: _mappable(step, cameras * size, total))

    def over_examples(size: int, is_mapped: list[Any], each: Any, shared: Any) -> tuple[Any, Any]:
        if total % (cameras * size):
            raise InputError(f"vmap gives {size} x {cameras} cameras, but the renderer has {total}")
        each = jax.tree.map(lambda it, has: it if has else jax.lax.broadcast(it, [size]), each, is_mapped[0])
        outputs = wider(size)(each, shared)
        split = {name: output.reshape(size, *shapes[name].shape) for name, output in outputs.items()}
        return split, dict.fromkeys(split, True)

    together: Any = jax.custom_batching.custom_vmap(call)
    together.def_vmap(over_examples)
    as_one_batch: Render = together
    return as_one_batch
