"""Renders batches of MuJoCo worlds. It needs the extra `bitray[mujoco]`, and no OpenGL."""

from ._model import Converted, convert
from ._worlds import Worlds

__all__ = ["Converted", "Worlds", "convert"]
