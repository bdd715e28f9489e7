"""Lets the command line open MuJoCo's models and USD."""

import importlib.util
from pathlib import Path

from ._errors import SceneError, UnavailableError
from ._load import is_usd, load_scene
from ._scene import Scene


def read_model(path: Path, strict: bool) -> Scene | None:
    """The scene of an MJCF, MJB or USD file, or `None` for any other."""
    if is_usd(path):
        return load_scene(path, strict=strict)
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
