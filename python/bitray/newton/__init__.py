"""Cameras for Newton's models and states. Start with `Worlds`."""

from ._worlds import Worlds

__all__ = ["Worlds"]
