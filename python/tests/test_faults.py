"""Full disks, failing drivers, threads, and bad input under a cap on memory."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import bitray
import pytest
from support import assert_depths, contents, full_disk, run_python, wall_renderer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")


def test_a_full_disk_leaves_images_and_checkpoints_whole(tmp_path):
    renderer = wall_renderer("cpu", integrator="path", spp=1, progressive=True)
    renderer.render().save(tmp_path / "a.png")
    renderer.save_checkpoint(tmp_path / "film")
    before = contents(tmp_path)
    renderer.resize(width=16)
    frame = renderer.render()
    for save in lambda: frame.save(tmp_path / "a.png"), lambda: renderer.save_checkpoint(tmp_path / "film"):
        with pytest.raises(bitray.FileError, match="cannot write"), full_disk():
            save()
        assert contents(tmp_path) == before


def test_a_drivers_failure_has_the_next_renderer_open_its_gpu_anew(backend):
    name = backend.info.backend
    assert wall_renderer(name).device is backend
    with pytest.raises(bitray.Error):
        raise bitray.DriverError("the device is lost")
    renderer = wall_renderer(name)
    assert (renderer.device is not backend) == (name in ("cuda", "vulkan"))
    assert renderer.device is bitray.open_device(name)
    assert_depths(renderer.render()["depth"], [2, 3])


def test_threads_render_at_once(backend):
    def work(distance):
        for _ in range(5):
            assert_depths(wall_renderer(backend, [distance]).render()["depth"], [distance])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 9)))


#: The process may take 1 GiB more than it has once it has rendered.
CAPPED = """
import json, resource, bitray, numpy as np, pytest, support
from bitray import InputError, OutOfMemoryError, SceneError

def renderer(**settings):
    return bitray.Renderer(support.wall(), backend=bitray.Options("cpu", threads=1), **settings)

def load(**tree):
    bitray.load_scene(json.dumps({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], **tree}).encode())

def load_zeros(count):
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}}]}]
    accessors = [{"componentType": 5126, "type": "VEC3", "count": count}]
    load(nodes=[{"mesh": 0}], meshes=meshes, accessors=accessors)

def validate(**mesh):
    scene = support.wall()
    vars(scene.instances[0].mesh).update(mesh)
    scene.validate()

def large_depth():
    return renderer(width=5000, height=10_000, outputs=["depth"]).render()

def keep_checkpoints():
    tracer = renderer(width=1024, height=1024, integrator="path", spp=1, max_bounces=0, progressive=True)
    tracer.render()
    return [tracer.checkpoint() for _ in range(99)]

expected = renderer().render().hash("depth")
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for error, message, call in [
    (SceneError, "truncated", lambda: bitray.load_scene(b"glTF\\2\\0\\0\\0\\xff\\xff")),
    (SceneError, "node 0", lambda: load(nodes=[{"children": [0]}])),
    (SceneError, "4096", lambda: load(nodes=[*({"children": [k + 1]} for k in range(5000)), {}])),
    (SceneError, "1 GiB plus", lambda: load_zeros(3 << 30)),
    (SceneError, "not enough memory", lambda: load_zeros(48 << 20)),
    (SceneError, "regular file", lambda: bitray.load_scene("pipe.glb")),
    (SceneError, "regular file", lambda: bitray.load_panorama("/dev/zero")),
    (SceneError, "NaN", lambda: validate(positions=np.full((24, 3), np.nan))),
    (SceneError, "16777216", lambda: validate(positions=np.full((24, 3), 2e7))),
    (SceneError, "32768", lambda: bitray.Scene(background=np.zeros((32769, 1, 3))).validate()),
    (MemoryError, None, lambda: validate(triangles=np.broadcast_to(np.uint32(0), (48 << 20, 3)))),
    (bitray.FileError, "regular file", lambda: renderer().resume("pipe.glb")),
    (bitray.FileError, "regular file", lambda: renderer().resume("/dev/zero")),
    (InputError, "32768", lambda: renderer(width=32769)),
    (InputError, "16777216", lambda: renderer(cameras=2**24 + 1)),
    (InputError, "16777216", lambda: bitray.probe_directions(2**32 - 1)),
    (InputError, "16777216", lambda: bitray.robot_arm(1, 2**32 - 1)),
    (InputError, "67108864", lambda: bitray.RayTable.raster(32768, 32768, 90, 90)),
    (OutOfMemoryError, "batch", lambda: renderer(width=32768, height=32768, cameras=4096)),
    (OutOfMemoryError, "batch", lambda: renderer(overlays=2**24, slots_per_overlay=2**24)),
    (OutOfMemoryError, "memory", lambda: renderer(width=16384, height=16384).render()),
    (OutOfMemoryError, "memory", lambda: renderer(width=8192, height=8192, integrator="path").render()),
    (OutOfMemoryError, None, lambda: renderer().cast(np.zeros((20_000_000, 3), "f4"), [0, 0, 1])),
    (OutOfMemoryError, "image file", lambda: large_depth().save("depth.exr", "depth")),
    (OutOfMemoryError, "preview", lambda: large_depth().preview(camera=0)),
    (OutOfMemoryError, None, keep_checkpoints),
]:
    with pytest.raises(error, match=message):
        call()
    assert renderer().render().hash("depth") == expected
print("survived")
"""


def test_bad_input_is_an_exception_under_a_cap_on_memory(tmp_path):
    os.mkfifo(tmp_path / "pipe.glb")
    assert run_python(CAPPED, cwd=tmp_path) == "survived\n"
