"""Renders batches of MuJoCo worlds. It needs the extra `bitray[mujoco]`, and no OpenGL."""

from ._labels import Labels
from ._model import Converted, convert
from ._renderer import Renderer
from ._worlds import Worlds

__all__ = ["Converted", "Labels", "Renderer", "Worlds", "convert"]
