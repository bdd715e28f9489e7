"""Users' arrays, checked and converted for the native module."""

import sys
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import InputError


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


ArrayLike: TypeAlias = npt.ArrayLike | SupportsDLPack
Floats: TypeAlias = npt.NDArray[np.float32]
Shape: TypeAlias = tuple[int, ...]
#: DLPack's type of a device, and its index.
Place: TypeAlias = tuple[int, int]

HOST: Place = (1, 0)
CUDA, _PINNED = 2, 3
#: The CUDA stream that DLPack takes for granted, and its number for "do not wait".
LEGACY_STREAM, NO_STREAM = 1, -1

#: From here on, in metres, float32 rounds coordinates to more than a centimetre.
_FAR = 2.0**17


def place_of(value: object) -> Place:
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return HOST
    kind, index = value.__dlpack_device__()
    return HOST if kind in (HOST[0], _PINNED) else (int(kind), index)


def describe(place: Place) -> str:
    if place == HOST:
        return "cpu"
    return f"cuda:{place[1]}" if place[0] == CUDA else f"a device of DLPack's type {place[0]}"


def on_host(name: str, value: Any) -> npt.NDArray[Any]:
    """Any array of real numbers in host memory, as NumPy's."""
    if (place := place_of(value)) != HOST:
        raise InputError(f"{name} is on {describe(place)}, but must be on the cpu")
    try:
        only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        array = np.from_dlpack(value) if only_dlpack else np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array that can be read: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} has the dtype {array.dtype}, but must hold real numbers")
    return array


def shape_of(name: str, value: Any) -> Shape:
    """The shape of an array's numbers, wherever it is."""
    if place_of(value) == HOST:
        return on_host(name, value).shape
    # Warp's own shape leaves out the axes of its vectors and matrices.
    is_warp = type(value).__module__.startswith("warp")
    return tuple(value.__cuda_array_interface__["shape"] if is_warp else value.shape)


def check_shape(name: str, shape: Shape, *tails: Shape) -> Shape:
    """The axes that come before one of these tails."""
    for tail in tails:
        if shape[len(shape) - len(tail) :] == tail:
            return shape[: len(shape) - len(tail)]
    wanted = " or ".join("(" + ", ".join(map(str, ("...", *tail))) + ")" for tail in tails)
    raise InputError(f"{name} has the shape {shape}, but must be {wanted}")


def floats(name: str, value: ArrayLike, *tail: int) -> Floats:
    array = on_host(name, value).astype(np.float32, copy=False)
    check_shape(name, array.shape, tail)
    return array


def coordinates(name: str, value: ArrayLike) -> Floats:
    """(..., 3) positions. Wider numbers are refused if float32 would visibly round them."""
    array = on_host(name, value)
    if array.dtype.itemsize > 4 and array.size and array.shape[-1:] == (3,):
        _require_precision(name, array.reshape(-1, 3))
    return array.astype(np.float32, copy=False)


def points(name: str, value: ArrayLike) -> Floats:
    """The same, with their shape checked."""
    return floats(name, coordinates(name, value), 3)


def require_camera_precision(name: str, cameras: object) -> None:
    if cameras is not None and getattr(cameras, "itemsize", 8) > 4 and place_of(cameras) == HOST:
        array = on_host(name, cameras)
        if array.shape[-1:] == (12,):
            coordinates(name, array[..., :3])


def _require_precision(name: str, points: npt.NDArray[Any]) -> None:
    # What is out of range has an error of its own, and one world that flies off is no reason to stop.
    if not _FAR <= max(map(abs, points[0].tolist())) <= _native.MAX_COORDINATE:
        return
    distance = np.abs(points).min(axis=0)
    if np.any((distance >= _FAR) & (distance > 16 * np.ptp(points, axis=0))):
        raise InputError(
            f"{name} lies {distance.max():.0f} m from the origin, where float32 has steps of "
            f"{np.spacing(np.float32(distance.max()))} m; subtract a local origin from the scene, the poses "
            "and the cameras"
        )


def linear(srgb: npt.ArrayLike) -> Floats:
    return map_rows("from_srgb", (), (np.asarray(srgb, np.float32), 0))


def colors(name: str, value: Any) -> Any:
    """Arrays of 8 or 16 bits hold sRGB, as image and mesh files do, and become linear. Others stay."""
    if not hasattr(value, "dtype") or (array := on_host(name, value)).dtype not in (np.uint8, np.uint16):
        return value
    steps = np.iinfo(array.dtype).max
    shares = (np.arange(steps + 1) / steps).astype(np.float32)
    decoded = linear(shares)[array]
    if array.shape[-1:] == (4,):
        decoded[..., 3] = shares[array[..., 3]]
    return decoded


def vertex_colors(name: str, value: Any) -> Floats:
    """Linear RGBA, from that or from RGB, or from `colors`."""
    array = on_host(name, colors(name, value))
    if array.dtype.kind != "f" and array.size and array.max() > 1:
        raise InputError(f"{name} has integers up to {array.max()}; give uint8 sRGB, or linear floats")
    if array.shape[-1:] == (3,):
        array = np.concatenate([array, np.ones_like(array[..., :1])], axis=-1)
    return array.astype(np.float32, copy=False)


def integers(name: str, value: ArrayLike, dtype: str = "uint32") -> npt.NDArray[Any]:
    array = on_host(name, value)
    if array.dtype == dtype:
        return array
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    if array.size and (array.dtype.kind not in "iu" or array.min() < least or array.max() > most):
        raise InputError(f"{name} must hold integers from {least} to {most}")
    return array.astype(dtype, copy=False)


def _is_exactly(value: object, dtype: str, shape: Sequence[int]) -> TypeGuard[npt.NDArray[Any]]:
    """Whether it needs no check or conversion, which would take most of the time to load many instances."""
    return type(value) is np.ndarray and value.shape == tuple(shape) and value.dtype == dtype


def poses(name: str, value: ArrayLike) -> Floats:
    """Poses as (..., 3, 4), from that or from (..., 12) or (..., 4, 4)."""
    if _is_exactly(value, "float32", (3, 4)):
        return value
    array = on_host(name, value)
    array = array.reshape(0, 3, 4) if array.shape == (0,) else array
    batch = check_shape(name, array.shape, (3, 4), (12,), (4, 4))
    # A NaN is left for the renderer, which can name its world.
    if array.shape[-2:] == (4, 4) and np.any(np.abs(array[..., 3, :] - [0, 0, 0, 1]) >= 1e-4):
        raise InputError(f"{name} has a last row other than (0, 0, 0, 1); is it transposed?")
    array = array[..., :3, :] if array.shape[-2:] == (4, 4) else array.reshape(*batch, 3, 4)
    if array.dtype.itemsize > 4 and array.size:
        _require_precision(name, array[..., 3].reshape(-1, 3))
    return array.astype(np.float32, copy=False)


def flat(name: str, value: ArrayLike) -> npt.NDArray[Any]:
    return on_host(name, value).ravel()


def broadcast(arguments: Sequence[tuple[npt.NDArray[Any], int]]) -> list[npt.NDArray[Any]]:
    """Arrays with the same leading axes, given each with the number of its trailing ones."""
    batches = [array.shape[: array.ndim - tail] for array, tail in arguments]
    try:
        batch = np.broadcast_shapes(*batches)
    except ValueError:
        raise InputError(f"the arguments have the batch shapes {batches}, which do not broadcast") from None
    return [np.broadcast_to(array, batch + array.shape[array.ndim - tail :]) for array, tail in arguments]


def map_rows(function: str, result: Shape, *arguments: tuple[Floats, int]) -> Floats:
    """A native function over arguments that `broadcast`."""
    arrays = broadcast(arguments)
    batch = arrays[0].shape[: arrays[0].ndim - arguments[0][1]]
    return from_bytes(
        _native.map_rows(function, [array.tobytes() for array in arrays]), "float32", batch + result
    )


def from_bytes(data: bytearray, dtype: npt.DTypeLike, shape: Sequence[int]) -> npt.NDArray[Any]:
    return np.frombuffer(data, dtype).reshape(shape)


def to_bytes(value: ArrayLike, dtype: str, shape: Sequence[int]) -> bytes:
    """The bytes of a scene's array, of a shape in which -1 is any length. RGB counts as opaque RGBA."""
    if _is_exactly(value, dtype, shape):
        return value.tobytes()
    array = floats("it", value) if dtype == "float32" else integers("it", value, dtype)
    if array.shape == (0,):
        return b""
    if shape[-1] == 4 and dtype == "uint8" and array.shape[-1:] == (3,):
        array = np.concatenate([array, np.full_like(array[..., :1], 255)], axis=-1)
    if array.ndim != len(shape) or any(
        want not in (-1, got) for want, got in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("n" if size < 0 else str(size) for size in shape)
        raise InputError(f"it has the shape {array.shape}, but must be ({wanted})")
    return array.tobytes()


def capsule_of(value: Any, stream: int | None) -> Any:
    library = type(value).__module__
    # These two are slow to wait. Their work is already queued, and a renderer waits for all queued work.
    if library == "torch" and not value.requires_grad:
        return sys.modules["torch"].to_dlpack(value)
    if library == "cupy":
        stream = NO_STREAM
    try:
        return value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # DLPack's way to tell that a library knows only legacy capsules.
        return value.__dlpack__(stream=stream)


def borrow(name: str, value: Any, dtype: str, stream: int | None, *, writable: bool = False) -> _native.Array:
    """Another library's array, with no copy. On a GPU it is ready for later work on `stream`."""
    try:
        capsule = capsule_of(value, stream)
    except (AttributeError, BufferError, RuntimeError) as error:
        raise InputError(f"{name} cannot be shared through DLPack: {error}") from error
    return _native.Array(capsule, name, dtype, writable)


def indices(name: str, value: ArrayLike | None, count: int) -> list[int]:
    """Which of `count` things an index, indices or a mask mean. `None` means all.

    A byte of 0 or 1 for each thing is a mask too.
    """
    if value is None:
        return list(range(count))
    array = on_host(name, value)
    if array.dtype != np.bool_ and array.ndim and array.size == count and np.isin(array, (0, 1)).all():
        if array.dtype.itemsize == 1:
            array = array.astype(bool)
        elif len(np.unique(array)) < count:
            raise InputError(f"{name} looks like {count} flags, and not like indices; convert it to bool")
    if array.dtype == np.bool_:
        if array.shape != (count,):
            raise InputError(f"{name} is a mask of the shape {array.shape}, but must be ({count},)")
        array = np.flatnonzero(array)
    return in_range(name, array, count)


def in_range(name: str, value: ArrayLike, count: int) -> list[int]:
    """Indices of `count` things."""
    chosen: list[int] = integers(name, value).ravel().tolist()
    if chosen and max(chosen) >= count:
        raise InputError(f"{name} has the index {max(chosen)}, but there are only {count}")
    return chosen
