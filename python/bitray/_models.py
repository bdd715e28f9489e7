"""Lets the command line open MuJoCo's models."""

import importlib.util
from pathlib import Path

from ._errors import SceneError, UnavailableError
from ._scene import Scene


def read_model(path: Path) -> Scene | None:
    """The scene of an MJCF or MJB file, or `None` for any other."""
    suffix = path.suffix.lower()
    if suffix != ".mjb" and not (
        suffix in (".xml", ".mjcf") and path.is_file() and _is_mjcf(path.read_bytes())
    ):
        return None
    if importlib.util.find_spec("mujoco") is None:
        raise UnavailableError(f"{path} is a MuJoCo model; install the extra bitray[mujoco]")
    import mujoco

    from .mujoco._still import scene_at_rest

    try:
        model = (mujoco.MjModel.from_binary_path if suffix == ".mjb" else mujoco.MjModel.from_xml_path)(
            str(path)
        )
    except ValueError as error:
        raise SceneError(f"{path}: {' '.join(str(error).split())}") from error
    return scene_at_rest(model)


def _is_mjcf(text: bytes) -> bool:
    """A URDF may hold a `mujoco` element too, within its root."""
    return b"<mujoco" in text.partition(b"<robot")[0]
