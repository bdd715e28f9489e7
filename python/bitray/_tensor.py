from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import HOST, LEGACY_STREAM, NO_STREAM, Place, Shape, borrow, describe
from ._errors import InputError
from ._guard import guarded_methods


@guarded_methods
class Tensor:
    """One output of a frame: on the GPU if the CUDA backend rendered it whole, and otherwise on the host.

    `torch.from_dlpack`, `jax.dlpack.from_dlpack` and `cupy.from_dlpack` take it with no copy. No later frame
    touches its memory while it, its frame, or any array made from it is alive.
    """

    __slots__ = ("_array", "_dtype", "shape")

    def __init__(self, array: _native.Array, shape: Shape, dtype: str) -> None:
        self._array, self._dtype = array, dtype
        #: Cameras first. It is dense, in row-major order.
        self.shape = shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """uint8, uint32 or float32, unless the renderer has an `OutputFormat`."""
        return np.dtype(self._dtype)

    @property
    def device(self) -> str:
        """Where it is, as PyTorch would say: `cpu`, or such as `cuda:0`."""
        return describe(self._array.place)

    def numpy(self) -> npt.NDArray[Any]:
        """It as a NumPy array: a view on the host, and a copy from a GPU."""
        if self._array.place == HOST:
            return _writable(np.from_dlpack(self))
        array = np.empty(self.shape, self._dtype)
        self._array.download(borrow("the copy", array, self._dtype, None))
        return array

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False and (self._array.place != HOST or dtype not in (None, self.dtype)):
            raise InputError(f"{self} cannot become that array without a copy")
        return self.numpy().astype(self.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> Place:
        return self._array.place

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Place | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self._array.place
        target = place if dl_device is None else tuple(dl_device)
        if copy or target != place:
            if target != HOST or copy is False:
                raise BufferError(f"{self} can only be shared where it is, or be copied to the cpu")
            versions: dict[str, Any] = {} if max_version is None else {"max_version": max_version}
            return self.__array__(copy=place == HOST or None).__dlpack__(**versions)
        waiter = None if stream == NO_STREAM else stream or LEGACY_STREAM
        return self._array.export(
            self.shape, self._dtype, max_version is not None and max_version[0] >= 1, waiter
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_numpy, (self.numpy(),)

    def __repr__(self) -> str:
        return f"<bitray.Tensor {self._dtype} {self.shape} on {self.device}>"


def _from_numpy(array: npt.NDArray[Any]) -> Tensor:
    array = np.require(array, requirements=["C", "A", "W"])
    return Tensor(borrow("the pickle", array, array.dtype.name, None), array.shape, array.dtype.name)


def _writable(view: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """Older NumPys take everything from DLPack as read-only, and then will not pass it on."""
    if view.flags.writeable:
        return view
    interface = {**view.__array_interface__, "data": (view.ctypes.data, False)}
    return np.asarray(SimpleNamespace(owner=view, __array_interface__=interface))
