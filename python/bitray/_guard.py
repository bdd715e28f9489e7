"""Has every exception that leaves the package be a `bitray.Error`, unless a user's own function raised it;
and has every call come after the steps that are queued."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ._errors import ArgumentRangeError, ArgumentTypeError, Error, FileError, InputError, OutOfMemoryError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Class = TypeVar("Class", bound=type)

#: What Python, NumPy and the native module raise, and the class of bitray's that stands for each.
_COUNTERPARTS: dict[type[Exception], type[Error]] = {
    MemoryError: OutOfMemoryError,
    OverflowError: ArgumentRangeError,
    TypeError: ArgumentTypeError,
    AttributeError: ArgumentTypeError,
    ValueError: InputError,
    LookupError: InputError,
    OSError: FileError,
}
_CAUGHT = tuple(_COUNTERPARTS)

#: Each waits for the steps that a library has queued, so that no later call overtakes them.
BARRIERS: list[Callable[[], None]] = []


def guarded(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(function)
    def call(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for wait in BARRIERS:
            wait()
        try:
            return function(*args, **keywords)
        except _CAUGHT as error:
            if isinstance(error, Error) or hasattr(error, "_is_from_callback"):
                raise
            counterpart = next(ours for theirs, ours in _COUNTERPARTS.items() if isinstance(error, theirs))
            problem = "; ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", ())])
            raise counterpart(f"{function.__qualname__}: {problem}") from error

    return call


def guarded_methods(cls: Class) -> Class:
    """Guards a class's constructor, and its public methods and setters."""
    for name, member in list(vars(cls).items()):
        if name.startswith("_") and name != "__init__":
            continue
        if isinstance(member, staticmethod):
            setattr(cls, name, staticmethod(guarded(member.__func__)))
        elif isinstance(member, property) and member.fset:
            setattr(cls, name, member.setter(guarded(member.fset)))
        elif inspect.isfunction(member):
            setattr(cls, name, guarded(member))
    return cls


def callback(function: Callable[..., Result]) -> Callable[..., Result]:
    """A user's function, whose exceptions pass the guards as they are."""
    if not callable(function):
        raise ArgumentTypeError(f"{function!r} is not a function")

    def call(*args: Any) -> Result:
        try:
            return function(*args)
        except Exception as error:
            vars(error)["_is_from_callback"] = True
            raise

    return call
