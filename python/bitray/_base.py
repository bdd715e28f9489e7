"""What the parts of a renderer share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _arrays, _native
from ._arrays import HOST, ArrayLike, Place, Shape
from ._device import Device
from ._errors import InputError
from ._settings import Settings

Moments: TypeAlias = tuple[_native.Array, _native.Array | None, _native.Array | None]
#: Checks the shape of the array of a name.
ShapeCheck: TypeAlias = Callable[[str, Shape], object]


class Base:
    #: The device that it runs on.
    device: Device
    #: Its current settings.
    settings: Settings
    #: The `CUstream` that orders its work, on the CUDA backend.
    cuda_stream: int | None
    _raw: _native.Renderer
    _place: Place

    def _cameras(self, cameras: ArrayLike | None) -> list[int]:
        return _arrays.indices("cameras", cameras, self.settings.cameras)

    def _for_each(self, name: str, values: npt.NDArray[Any], cameras: list[int]) -> list[Any]:
        if values.shape not in ((), (len(cameras),)):
            raise InputError(f"{name} has the shape {values.shape}, but there are {len(cameras)} cameras")
        return list(np.broadcast_to(values, len(cameras)).tolist())

    def _moments(
        self,
        name: str,
        close: ArrayLike,
        open: ArrayLike | None,
        previous: ArrayLike | None,
        check: ShapeCheck,
    ) -> Moments:
        return (
            self._input(name, close, check),
            None if open is None else self._input("open", open, check),
            None if previous is None else self._input("previous", previous, check),
        )

    def _input(self, name: str, value: Any, check: ShapeCheck, dtype: str = "float32") -> _native.Array:
        """Converts an array on the host. One on the GPU is used where it is."""
        place = _arrays.place_of(value)
        if place == HOST:
            if not (type(value) is np.ndarray and value.dtype == dtype and value.flags.carray):
                array = _arrays.on_host(name, value)
                if dtype != "float32" and array.dtype != bool:
                    array = _arrays.integers(name, array, dtype)
                value = np.require(array, dtype, ["C", "A", "W"])
            check(name, value.shape)
            return _arrays.borrow(name, value, dtype, None)
        self._check_place(name, place)
        check(name, _arrays.shape_of(name, value))
        return _arrays.borrow(name, value, dtype, self.cuda_stream)

    def _fetch(self, name: str, value: Any, dtype: str) -> npt.NDArray[Any]:
        """An array on the host as it is, or a copy of one that has this dtype on the GPU."""
        if _arrays.place_of(value) == HOST:
            return _arrays.on_host(name, value)
        source = self._input(name, value, lambda *_: None, dtype)
        copy = np.empty(_arrays.shape_of(name, value), dtype)
        self._raw.fence(source)
        source.download(_arrays.borrow("the copy", copy, dtype, None))
        return copy

    def _check_place(self, name: str, place: Place) -> None:
        if place not in (HOST, self._place):
            places = " or ".join(dict.fromkeys(map(_arrays.describe, (self._place, HOST))))
            raise InputError(
                f"{name} is on {_arrays.describe(place)}, but this renderer needs it on {places}"
            )
