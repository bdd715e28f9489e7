import json
import os
import shutil
import signal
import subprocess
import sys
from unittest import mock

import bitray
import numpy as np
import pytest
from support import ROOT, assert_depths, contents, facing_wall, full_disk, import_or_skip, wall, write_hdr

ray = import_or_skip("ray")
import pyarrow.parquet  # noqa: E402
from bitray._dataset import Job, _digest, batch_of  # noqa: E402
from bitray._shards import ShardWriter  # noqa: E402
from bitray.ray import render_dataset  # noqa: E402

ROWS = 22
SETTINGS = {"width": 24, "height": 16, "outputs": ["rgb", "depth", "instance", "flow_backward"]}


@pytest.fixture(scope="module")
def house():
    scene = bitray.house()
    return scene, bitray.default_cameras(scene, ROWS, aspect=1.5)


@pytest.fixture
def cluster():
    """A Ray of this process's own, on loopback, that contacts no other host."""
    private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        mock.patch.dict(os.environ, private),
        # Ray has read that variable already.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no statistics, this server asks cloud providers' metadata services.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        try:
            ray.init(address="local", include_dashboard=False, num_cpus=2, object_store_memory=200_000_000)
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
            yield
        finally:
            ray.shutdown()


def assert_equals_one_process(folder, scene, cameras):
    renderer = bitray.Renderer(scene, cameras=ROWS, backend="cpu", **SETTINGS)
    renderer.set_cameras(cameras)
    renderer.set_noise(bitray.Noise(read=0.02, range=0.01))
    renderer.set_exposure(1 + np.arange(ROWS) / 8)
    table = pyarrow.parquet.read_table(folder)
    assert table["index"].to_pylist() == list(range(ROWS))
    for name, expected in {"camera": cameras, **renderer.render()}.items():
        found = table[name].combine_chunks().to_numpy_ndarray()
        assert (found.shape, found.tobytes()) == (expected.shape, np.asarray(expected).tobytes())


def render(house, folder, at_row_12):
    def setup(renderer):
        renderer.set_noise(bitray.Noise(read=0.02, range=0.01))

    def prepare(renderer, rows):
        renderer.set_exposure(1 + rows / 8)
        if 12 in rows:
            at_row_12()

    return render_dataset(*house, folder, setup=setup, prepare=prepare, shard_size=4, workers=2, **SETTINGS)


def test_a_killed_worker_changes_no_bit(house, cluster, tmp_path):
    marker = tmp_path / "killed"

    def die_once():
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    assert len(render(house, tmp_path / "data", die_once)) == 6
    assert marker.exists()
    assert_equals_one_process(tmp_path / "data", *house)


def render_exposed(folder, exposures):
    def prepare(renderer, rows):
        renderer.set_exposure(exposures[rows])

    cameras = facing_wall([2] * len(exposures))
    return render_dataset(wall(), cameras, folder, prepare=prepare, shard_size=2, width=4, height=4)


@pytest.mark.parametrize("place", ["here", "cluster"])
def test_other_captured_values_are_refused_in_whichever_shard(place, request, tmp_path):
    if place == "cluster":
        request.getfixturevalue("cluster")
    exposures = np.ones(8)
    render_exposed(tmp_path, exposures)
    (tmp_path / "part-00000003.parquet").unlink()
    before = contents(tmp_path)
    exposures[5] = 0.5
    with pytest.raises(bitray.InputError, match=r"part-00000002\.parquet is not what would be rendered"):
        render_exposed(tmp_path, exposures)
    assert contents(tmp_path) == before


def test_with_no_cluster_ray_is_not_even_imported(tmp_path):
    script = """import sys, bitray, bitray.ray
bitray.ray.render_dataset(bitray.Scene(), bitray.cameras.look_at([-1, 0, 0], [0, 0, 0], 60), sys.argv[1])
assert "ray" not in sys.modules"""
    environment = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, env=environment)
    assert pyarrow.parquet.read_table(tmp_path).num_rows == 1


def test_the_address_in_the_environment_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "the cluster")
    with (
        mock.patch("ray.init", side_effect=RuntimeError("stop")) as init,
        pytest.raises(RuntimeError, match="stop"),
    ):
        render_dataset(wall(), facing_wall([1]), tmp_path)
    init.assert_called_once_with("the cluster")


def test_rows_have_square_pixels_and_drafts_are_cleared(tmp_path):
    (tmp_path / f".part-00000000.parquet.{'0' * 32}").touch()
    render_dataset(wall(), bitray.cameras.look_at([-1, 0, 0], [0, 0, 0], 90), tmp_path, width=8, height=4)
    camera = pyarrow.parquet.read_table(tmp_path)["camera"].combine_chunks().to_numpy_ndarray()
    np.testing.assert_allclose(camera, [bitray.cameras.look_at([-1, 0, 0], [0, 0, 0], 90, aspect=2)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["_bitray.json", "part-00000000.parquet"]


def test_a_failed_run_resumes_with_what_is_missing(house, tmp_path):
    def fail():
        raise RuntimeError("the power is out")

    with pytest.raises(Exception, match="the power is out"):
        render(house, tmp_path, fail)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("part-*")}
    assert 0 < len(before) < 6
    render(house, tmp_path, lambda: None)
    assert not ray.is_initialized()
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert_equals_one_process(tmp_path, *house)

    scene, cameras = house
    for changed, other in ("cameras", (scene, cameras[::-1])), ("scene", (wall(), cameras)):
        with pytest.raises(bitray.InputError, match=f"other {changed};"):
            render(other, tmp_path, fail)


def test_traced_rows_keep_their_seed_and_environment(house, tmp_path):
    (scene, cameras), folder = house, tmp_path / "data"
    outputs = ["radiance", "alpha", "albedo", "shading_normals", "variance"]
    settings = {"width": 6, "height": 4, "outputs": outputs, "preset": "offline", "spp": 4, "seed": 5}
    settings["environment"] = write_hdr(tmp_path / "sky.hdr", [1, 0.5, 0.25])
    render_dataset(scene, cameras, folder, shard_size=8, **settings)
    renderer = bitray.Renderer(scene, cameras=ROWS, backend="cpu", **settings)
    renderer.set_cameras(cameras)
    table = pyarrow.parquet.read_table(folder)
    for name, expected in renderer.render().items():
        np.testing.assert_array_equal(table[name].combine_chunks().to_numpy_ndarray(), expected, strict=True)

    render_dataset(scene, cameras, folder, shard_size=8, memory_budget=1 << 20, **settings)
    write_hdr(settings["environment"], [1, 1, 1])
    with pytest.raises(bitray.InputError, match="other seed, scene;"):
        render_dataset(scene, cameras, folder, shard_size=8, **{**settings, "seed": 6})


@pytest.mark.parametrize("change", [{"radius": 0.1}, {"casts_shadows": False}])
def test_a_dataset_of_another_shape_or_light_is_refused(tmp_path, change):
    def render_ball(radius=1, casts_shadows=True):
        light = bitray.Light("point", (9, 9, 9), position=(-6, 0, 0), casts_shadows=casts_shadows)
        place = bitray.poses.from_translation([-4, 0, 0])
        ball = bitray.Instance.of_shape(bitray.Shape.sphere(radius), transform=place)
        scene = bitray.Scene([*wall().instances, ball], lights=[light])
        render_dataset(scene, facing_wall([3]), tmp_path, width=2, height=2)

    render_ball()
    render_ball()
    with pytest.raises(bitray.InputError, match="choose another"):
        render_ball(**change)


def test_bad_jobs_are_refused_before_ray_starts(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for cameras, settings, message in [
        (facing_wall([1]), {}, "no dataset of bitray's"),
        (facing_wall([1, np.nan]), {}, "row 1"),
        (facing_wall([1]), {"outputs": ["colour"]}, "colour"),
        (facing_wall([1]), {"previous": facing_wall([2])}, "flow"),
        (facing_wall([1]), {"preset": "realtime"}, "no history"),
    ]:
        with pytest.raises(bitray.InputError, match=message):
            render_dataset(wall(), cameras, tmp_path, **settings)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


#: A wall at these distances in format version 1, with a row in each shard. These files never change.
SAVED = ROOT / "python/tests/data/version-1-dataset"
SAVED_DISTANCES, SAVED_SETTINGS = [2, 3], {"width": 2, "height": 2, "outputs": ["depth"]}


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(SAVED, tmp_path / "data")


def render_saved(folder):
    return render_dataset(wall(), facing_wall(SAVED_DISTANCES), folder, shard_size=1, **SAVED_SETTINGS)


def test_a_saved_dataset_of_version_1_opens_and_no_other(saved):
    assert len(render_saved(saved)) == 2
    assert contents(saved) == contents(SAVED)
    depth = pyarrow.parquet.read_table(saved)["depth"].combine_chunks().to_numpy_ndarray()
    assert_depths(depth, SAVED_DISTANCES)

    manifest = (saved / "_bitray.json").read_text()
    later = manifest.replace('"format_version": 1', '"format_version": 2')
    for text, message in (later, "other format_version;"), (manifest[:50], "damaged"), ("[]", "damaged"):
        (saved / "_bitray.json").write_text(text)
        with pytest.raises(bitray.InputError, match=message):
            render_saved(saved)


def test_a_saved_dataset_opens_without_its_settings_that_had_no_effect(saved):
    moments = batch_of(facing_wall(SAVED_DISTANCES), facing_wall([4, 5]), None)
    manifest = json.loads((saved / "_bitray.json").read_text()) | {"cameras": _digest(moments, {})}
    manifest["settings"] |= {"fidelity": "high", "max_bounces": 3, "slots_per_overlay": 2, "blur": 4}
    (saved / "_bitray.json").write_text(json.dumps(manifest))
    assert Job.checked(wall(), moments, saved, 1, "cpu", SAVED_SETTINGS, None, None).begin() == []

    with pytest.raises(bitray.InputError, match="other settings"):
        Job.checked(wall(), moments, saved, 1, "cpu", SAVED_SETTINGS | {"far": 9}, None, None).begin()
    with pytest.raises(bitray.MisuseError, match="blur"):
        Job.checked(wall(), moments, saved / "new", 1, "cpu", SAVED_SETTINGS, None, None)


def test_rows_are_not_added_across_pixel_versions(saved):
    (saved / "part-00000001.parquet").unlink()
    before = contents(saved)
    with pytest.raises(bitray.InputError, match="lacks 1 shards, but has pixel version 1"):
        render_saved(saved)
    assert contents(saved) == before


def test_a_full_disk_leaves_the_earlier_shards_and_nothing_else(tmp_path):
    render_saved(tmp_path)
    (tmp_path / "part-00000001.parquet").unlink()
    before, moments = contents(tmp_path), batch_of(facing_wall(SAVED_DISTANCES), None, None)
    job = Job.checked(wall(), moments, tmp_path, 1, "cpu", SAVED_SETTINGS, None, None)
    writer = ShardWriter(job)
    with pytest.raises(OSError, match="too large"), full_disk():
        writer.write(1)
    assert (contents(tmp_path), job.begin()) == (before, [1])
    writer.write(1)
    assert pyarrow.parquet.read_table(tmp_path).equals(pyarrow.parquet.read_table(SAVED))
