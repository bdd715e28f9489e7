"""A renderer's step as one opaque call in a program that JAX or PyTorch compiles."""

import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arrays import HOST, Place, capsule_of, place_of
from ._errors import ArgumentTypeError, InputError
from ._renderer import Renderer

#: A compiled program may make calls that do not depend on each other from several threads.
_LOCKS: "weakref.WeakKeyDictionary[Renderer, threading.Lock]" = weakref.WeakKeyDictionary()


class Lent:
    """An array of a compiled program's, which reuses the memory once the call is over."""

    def __init__(self, array: Any) -> None:
        self._place, self.shape = place_of(array), tuple(array.shape)
        self._array = np.asarray(array).copy() if self._place == HOST else array

    def revoke(self) -> None:
        self._array = None

    def __dlpack_device__(self) -> Place:
        return self._place

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if self._array is None:
            raise BufferError("it was lent for one call, which is over")
        return self._array.__dlpack__(**options) if self._place == HOST else capsule_of(self._array, stream)


class Step:
    """What sets a renderer's inputs, and the outputs that the renderer had when it was wrapped."""

    def __init__(self, renderer: Renderer, pose: Callable[..., object]) -> None:
        if not isinstance(renderer, Renderer) or not callable(pose):
            raise ArgumentTypeError("wrap takes a Renderer, and a function that calls its setters")
        self.renderer, self.pose = renderer, pose
        self.layouts = renderer._lay_out()
        self._lock = _LOCKS.setdefault(renderer, threading.Lock())

    @contextmanager
    def rendering(self, out: Mapping[str, Any]) -> Iterator[Callable[[Any], Lent]]:
        """Gives a function that lends arrays to `pose`, and then renders into `out`."""
        loans: list[Lent] = []

        def lend(array: Any) -> Lent:
            loans.append(Lent(array))
            return loans[-1]

        with self._lock:
            if self.renderer._lay_out() != self.layouts:
                raise InputError("the renderer's size or outputs have changed; wrap it again")
            try:
                yield lend
                self.renderer._step(out)
            finally:
                for loan in loans:
                    loan.revoke()
