"""The manual's Python and its commands run, and its links lead somewhere. Its Rust and JavaScript have tests
in their own languages."""

import re
import shutil

import bitray
import numpy as np
import pytest
from PIL import Image
from support import ROOT, command, import_or_skip, run_python

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
#: The extras that a page's examples need.
EXTRAS = {
    "README.md": ["mujoco"],
    "datasets.md": ["ray"],
    "mujoco.md": ["gymnasium.envs.mujoco", "mujoco.mjx"],
    "newton.md": ["newton"],
    "training.md": ["jax", "torch"],
    "usd.md": ["pxr.Usd"],
}
MUJOCO_MODEL = """<mujoco><worldbody>
  <camera name="front" pos="0 0 2"/>
  <body><joint/><geom size="0.1"/><camera name="wrist" pos="0 0 0.5"/></body>
</worldbody></mujoco>"""
USD_ROBOT = '#usda 1.0\ndef Cube "body" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    """The arguments of each call of `bitray`."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line.partition("#")[0].split()[1:] for line in lines if re.match(r"bitray\b", line)]


@pytest.fixture
def folder(tmp_path):
    """It has a small file for each that the manual expects its reader to bring."""
    shutil.copytree(ROOT / "examples/models", tmp_path / "examples/models")
    for name in "room.glb", "kitchen.glb":
        shutil.copy(ROOT / "examples/models/fan.gltf", tmp_path / name)
    (tmp_path / "scene.xml").write_text(MUJOCO_MODEL)
    (tmp_path / "robot.usda").write_text(USD_ROBOT)
    np.save(tmp_path / "cameras.npy", bitray.cameras.look_at([[1, 0, 1]], [0, 0, 0], 60))
    bitray.Renderer(bitray.Scene(), outputs=["radiance"]).render().save(tmp_path / "sky.exr")
    return tmp_path


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "python")], ids=lambda it: it.name)
def test_the_python_runs_as_pasted(page, folder):
    for name in EXTRAS.get(page.name, ()):
        import_or_skip(name)
    run_python("\n".join(blocks(page, "python")), cwd=folder)
    if page.name == "README.md":
        assert len(Image.open(folder / "frame.png").getcolors(1 << 24)) > 1000


@pytest.mark.parametrize("page", [it for it in PAGES if commands(it)], ids=lambda it: it.name)
def test_the_commands_run(page, folder):
    # Paths would take minutes, so those renders are only planned. `verify` has tests of its own.
    for words in commands(page):
        if "path" in words or "--preset" in words:
            words = [*words, "--plan"]
        elif words[:1] == ["bench"]:
            words = [*words, "--seconds", "0"]
        elif words[:1] == ["verify"]:
            words = [*words, "--help"]
        done = command(*words, cwd=folder)
        assert done.returncode == 0, (words, done.stderr)


def links(page):
    """The file and the heading of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, heading) for path, heading in found]


def test_the_readme_lists_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, heading in links(page):
            assert path.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if heading else [""]
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert heading in anchors, (page, path, heading)
