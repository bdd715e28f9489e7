import json

import bitray
import numpy as np
import pytest
from support import command, write_hdr

OUTPUTS = ["rgb", "depth", "instance", "semantic", "normals"]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    out = tmp_path_factory.mktemp("cli") / "out"
    options = f"--backend cpu --count 5 --size 48x32 --fidelity veryhigh --outputs {','.join(OUTPUTS)}"
    assert command("render", *options.split(), "--out", out).returncode == 0
    return out


def test_hashes_equal_the_command_lines(backend, rendered):
    scene = bitray.house()
    settings = {"width": 48, "height": 32, "cameras": 5, "fidelity": "veryhigh"}
    renderer = bitray.Renderer(scene, outputs=OUTPUTS, backend=backend, **settings)
    renderer.set_cameras(bitray.default_cameras(scene, 5, aspect=1.5))
    frame, manifest = renderer.render(), json.loads((rendered / "manifest.json").read_text())
    assert (manifest["version"], manifest["pixel_version"]) == (bitray.__version__, bitray.PIXEL_VERSION)
    for name in OUTPUTS:
        assert frame.hash(name) == manifest["outputs"][name]["hash"]
        np.testing.assert_array_equal(frame[name], np.load(rendered / f"{name}.npy"), strict=True)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--integrator whitted --spp 4 --transparent", {"anti_aliasing": 2, "transparent_background": True}),
        ("--preset offline --spp 5 --max-bounces 3 --denoise", {"spp": 5, "max_bounces": 3, "denoise": True}),
    ],
)
def test_traced_hashes_equal_the_command_lines(options, settings, tmp_path):
    outputs = ["rgb", "radiance", "alpha", "albedo", "shading_normals", "variance"]
    sky = write_hdr(tmp_path / "sky.hdr", [1, 0.5, 0.25])
    words = f"{options} --count 2 --size 24x16 --seed 3 --bloom 0.5 --tone-mapping aces".split()
    done = command(
        "render", *words, "--outputs", ",".join(outputs), "--environment", sky, "--out", tmp_path / "out"
    )
    assert done.returncode == 0, done.stderr
    settings = {**settings, words[0][2:]: words[1], "seed": 3, "bloom": 0.5, "tone_mapping": "aces"}
    scene = bitray.house(3)
    renderer = bitray.Renderer(
        scene, width=24, height=16, cameras=2, outputs=outputs, environment=sky, **settings
    )
    renderer.set_cameras(bitray.default_cameras(scene, 2, aspect=1.5, seed=3))
    frame, manifest = renderer.render(), json.loads((tmp_path / "out/manifest.json").read_text())
    assert [frame.hash(name) for name in outputs] == [manifest["outputs"][name]["hash"] for name in outputs]


def test_the_command_reports_failure():
    failed = command("info", "nowhere.glb")
    assert (failed.returncode, "nowhere.glb" in failed.stderr) == (1, True)


def test_a_batch_of_thousands_from_a_file(data):
    scene = bitray.load_scene(data / "gltf/Box/glTF-Binary/Box.glb")
    bases = bitray.cameras.look_at(np.outer(np.linspace(2, 3, 4096), [1, 0, 0]), [0, 0, 0], 40)
    renderer = bitray.Renderer(
        scene, width=64, height=64, cameras=4096, outputs=["rgb", "depth"], backend="auto"
    )
    renderer.set_cameras(bases)
    frame = renderer.render()
    depth = frame["depth"].numpy()
    np.testing.assert_allclose(depth[:, 32, 32], np.linspace(1.5, 2.5, 4096), rtol=1e-5)
