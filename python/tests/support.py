import contextlib
import importlib
import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import bitray
import numpy as np
import pytest
from bitray import cameras, poses

ROOT = Path(__file__).parents[2]
PAINT = np.array([0.75, 0.5, 0.25])


def skip_unless_required(what: str, reason: str) -> NoReturn:
    """Skips a test, or a whole file, for want of `what`. It fails instead if `BITRAY_REQUIRE` lists that."""
    required = [name.strip() for name in os.environ.get("BITRAY_REQUIRE", "").split(",")]
    assert what not in required, f"BITRAY_REQUIRE names {what}, but: {reason}"
    pytest.skip(reason, allow_module_level=True)


def import_or_skip(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        skip_unless_required(name, str(error))


def wall(semantic=7):
    """A red wall whose face is the plane x = 0."""
    red = bitray.Material.matte([1, 0, 0])
    box = bitray.Instance(bitray.Mesh.cuboid([2, 400, 400]), [red], poses.from_translation([1, 0, 0]))
    box.semantic = semantic
    return bitray.Scene([box])


def lit_wall(sky=1):
    """That wall in diffuse `PAINT`, under an even sky of this radiance."""
    scene = wall()
    scene.instances[0].materials, scene.background = [bitray.Material.diffuse(PAINT)], [sky] * 3
    return scene


def write_hdr(path, color):
    """A Radiance file of one colour, in 128ths."""
    texel = bytes([*(int(128 * value) for value in color), 129])
    path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + texel * 8)
    return path


def facing_wall(distances, left=0.0):
    """Cameras of 90 degrees at these distances from the wall."""
    positions = np.array([[-distance, left, 0] for distance in distances], float)
    return cameras.from_fov(poses.from_translation(positions), 90)


def wall_renderer(backend, distances=(2, 3), **settings):
    settings = {"width": 8, "height": 8, "cameras": len(distances), **settings}
    renderer = bitray.Renderer(wall(), backend=backend, **settings)
    renderer.set_cameras(facing_wall(distances))
    return renderer


def assert_depths(depth, distances):
    depth = np.asarray(depth)
    assert len(depth) == len(distances)
    np.testing.assert_allclose(
        depth, np.broadcast_to(np.reshape(distances, (-1, 1, 1)), depth.shape), rtol=1e-5
    )


def command(*words, cwd=None):
    program = shutil.which("bitray", path=sysconfig.get_path("scripts"))
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True, timeout=180, cwd=cwd)


def run_python(source, cwd=None):
    """The output of a script in a fresh interpreter, which must succeed and must not hang."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextlib.contextmanager
def full_disk():
    """No file of this process can grow beyond 32 bytes meanwhile."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (32, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
