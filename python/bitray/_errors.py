import os
import sys
import warnings
from types import FrameType


class Error(Exception):
    """The base of bitray's exceptions. Unless it says otherwise, the call changed nothing."""


class InputError(Error, ValueError):
    """An argument has the wrong shape, type or value."""


class ArgumentTypeError(InputError, TypeError):
    """An argument has a type that the call cannot take."""


class ArgumentRangeError(InputError, OverflowError):
    """An integer is negative or too large."""


class SceneError(Error, ValueError):
    """A file is missing or broken, or a scene or asset cannot be rendered."""


class FileError(Error, OSError):
    """An image or a checkpoint cannot be written, or a checkpoint cannot be read."""


class FaultError(InputError):
    """The device met a bad camera or pose, or a ray passed a limit. The rest of the frame is good."""


class MisuseError(InputError):
    """A setting or a call would have no effect, or does not fit the renderer. Every backend refuses it."""


class MissingOutputError(MisuseError, KeyError):
    """A frame lacks an output."""

    __str__ = Exception.__str__


class UnsupportedError(InputError):
    """This backend, device or build lacks a capability that the call needs. Another may have it."""


class HandleError(InputError):
    """A placement is gone, or a handle belongs to another renderer or device."""


class OverlayFullError(InputError):
    """An overlay has too few free slots in a row for an asset."""


class UnavailableError(Error, RuntimeError):
    """This machine lacks what the call needs, such as a backend's device."""


class InexactError(UnavailableError):
    """A device would not give the same bits as the others."""


class DriverError(Error, RuntimeError):
    """A call to a GPU's driver failed. The device may be lost, so later renderers open it anew.

    After a fatal CUDA error, only a new process can use CUDA.
    """

    #: Whether one has occurred since the shared GPUs were opened.
    _is_recent = False

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        DriverError._is_recent = True


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class ForkError(Error, RuntimeError):
    """A forked process tried to use its parent's threads or GPU."""


class BusyError(Error, RuntimeError):
    """Two threads used one renderer at once."""


class LoadWarning(UserWarning):
    """A file was loaded, but may not look as its author meant: a texture is absent, for example."""


class UsageWarning(UserWarning):
    """A frame is rendered as it was set up, but that is most likely not what was meant."""


def warn_of(messages: list[str]) -> None:
    for message in messages:
        _warn(message, LoadWarning)


def warn_of_usage(message: str) -> None:
    _warn(message, UsageWarning)


def _warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def require_count(name: str, count: int, most: int) -> None:
    if not 0 <= count <= most:
        raise InputError(f"{name} is {count}, but must be from 0 to {most}")
