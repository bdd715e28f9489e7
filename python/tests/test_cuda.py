"""Exchange with PyTorch, CuPy and JAX. Each test of order delays one stream, so that a missing wait shows."""

import os
import types

import bitray
import numpy as np
import pytest
from support import assert_depths, facing_wall, import_or_skip, wall_renderer

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

#: About a tenth of a second.
DELAY_CYCLES = 200_000_000


class Torch:
    """The operations that the tests need, on a stream other than the default one."""

    def __init__(self):
        self.module = import_or_skip("torch")
        self.stream = self.module.cuda.stream(self.module.cuda.Stream())

    def array(self, values):
        return self.module.as_tensor(values, device="cuda")

    def host(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def delay(self):
        self.module.cuda._sleep(DELAY_CYCLES)

    def delay_renderer(self, renderer):
        with self.module.cuda.stream(self.module.cuda.ExternalStream(renderer.cuda_stream)):
            self.delay()


class CuPy:
    def __init__(self):
        self.module = import_or_skip("cupy")
        self.stream = self.module.cuda.Stream(non_blocking=True)
        spin = "for (long long start = clock64(); clock64() - start < cycles;) {}"
        self.spin = self.module.RawKernel(
            f'extern "C" __global__ void spin(long long cycles) {{ {spin} }}', "spin"
        )
        self.spin.compile()

    def array(self, values):
        return self.module.asarray(values, blocking=True)

    def host(self, array):
        return array.get()

    def address(self, array):
        return array.data.ptr

    def delay(self):
        self.spin((1,), (1,), (np.int64(DELAY_CYCLES),))

    def delay_renderer(self, renderer):
        stream = types.SimpleNamespace(__cuda_stream__=lambda: (0, renderer.cuda_stream))
        with self.module.cuda.Stream.from_external(stream):
            self.delay()


@pytest.fixture(params=[Torch, CuPy])
def gpu(request, cuda):
    gpu = request.param()
    with gpu.stream:
        # Compiling a kernel or growing a pool would wait for the GPU, and so hide a race.
        warm = [gpu.array(np.zeros((2, 8, 8), np.float32)) * 1 for _ in range(8)]
        warm[0][...] = warm[1]
        gpu.delay()
        gpu.host(warm[0])
        del warm
        yield gpu


@pytest.fixture
def renderer(cuda):
    """It has one free buffer, full of depths that no test expects."""
    renderer = wall_renderer(cuda, [50, 50], outputs=["depth"])
    renderer.render()
    renderer.set_cameras(facing_wall([2, 3]))
    return renderer


def test_frames_are_shared_with_no_copy_and_go_round_two_buffers(gpu, renderer):
    addresses = set()
    for _ in range(20):
        tensor = renderer.render()["depth"]
        first, second = gpu.module.from_dlpack(tensor), gpu.module.from_dlpack(tensor)
        addresses |= {gpu.address(first), gpu.address(second)}
    assert (tensor.device, len(addresses)) == ("cuda:0", 2)
    assert_depths(gpu.host(first), [2, 3])
    first[...] = 1
    assert_depths(gpu.host(second), [1, 1])


def test_the_renderer_waits_for_its_input(gpu, renderer):
    cameras, moved = gpu.array(facing_wall([2, 3])), gpu.array(facing_wall([5, 6]))
    gpu.delay()
    cameras[...] = moved
    renderer.set_cameras(cameras)
    assert_depths(renderer.render()["depth"], [5, 6])


def test_an_input_can_be_overwritten_or_dropped_at_once(gpu, renderer):
    cameras, later = gpu.array(facing_wall([5, 6])), gpu.array(facing_wall([7, 8]))
    gpu.delay_renderer(renderer)
    renderer.set_cameras(cameras)
    cameras[...] = later
    assert_depths(renderer.render()["depth"], [5, 6])

    gpu.delay_renderer(renderer)
    renderer.set_cameras(later * 1)
    successors = [later * 0 for _ in range(4)]
    assert_depths(renderer.render()["depth"], [7, 8])
    del successors


def test_a_consumer_waits_for_the_launch(gpu, renderer):
    gpu.delay_renderer(renderer)
    assert_depths(gpu.host(gpu.module.from_dlpack(renderer.launch()["depth"]) * 1), [2, 3])
    renderer.set_cameras(facing_wall([5, 6]))
    gpu.delay_renderer(renderer)
    assert_depths(renderer.launch()["depth"].numpy(), [5, 6])


def test_a_dropped_frame_is_not_reused_before_its_queued_readers(gpu, renderer):
    depth = gpu.module.from_dlpack(renderer.render()["depth"])
    address = gpu.address(depth)
    gpu.delay()
    copy = depth * 1
    del depth
    renderer.set_cameras(facing_wall([5, 6]))
    assert gpu.address(gpu.module.from_dlpack(renderer.render()["depth"])) == address
    assert_depths(gpu.host(copy), [2, 3])


def test_out_is_ordered_both_ways(gpu, renderer):
    out, ones = gpu.array(np.zeros((2, 8, 8), np.float32)), gpu.array(np.ones((2, 8, 8), np.float32))
    gpu.delay()
    out[...] = ones
    frame = renderer.render(out={"depth": out})
    assert gpu.address(gpu.module.from_dlpack(frame["depth"])) == gpu.address(out)
    assert_depths(gpu.host(out), [2, 3])

    renderer.set_cameras(facing_wall([5, 6]))
    gpu.delay_renderer(renderer)
    renderer.launch(out={"depth": out})
    assert_depths(gpu.host(out * 1), [5, 6])


def test_a_held_tensor_outlives_its_renderer(gpu, cuda):
    depth = gpu.module.from_dlpack(wall_renderer(cuda).launch()["depth"])
    wall_renderer(cuda, [9, 9]).render()
    assert_depths(gpu.host(depth), [2, 3])


def test_bad_inputs_are_refused_by_name(gpu, renderer):
    for cameras, message in [
        (gpu.array(facing_wall([2, 3]).astype(np.float64)), "cameras has the dtype float64"),
        (gpu.array(np.zeros((2, 24), np.float32))[:, ::2], "cameras is strided"),
        (gpu.array(np.zeros((2, 11), np.float32)), r"cameras has the shape \(2, 11\)"),
    ]:
        with pytest.raises(bitray.InputError, match=message):
            renderer.set_cameras(cameras)
    with pytest.raises(bitray.InputError, match="cameras is on cuda:0"):
        wall_renderer("cpu").set_cameras(gpu.array(facing_wall([2, 3])))
    renderer.set_cameras(gpu.array(facing_wall([2, np.nan])))
    with pytest.raises(bitray.FaultError, match="camera 1"):
        renderer.render()


def test_poses_come_from_the_gpu_and_every_type_goes_there(gpu, cuda):
    outputs = ["rgb", "depth", "instance"]
    renderer = wall_renderer(cuda, [4], outputs=outputs, overlays=1, slots_per_overlay=1)
    renderer.spawn(0, bitray.Instance(bitray.Mesh.cuboid([1, 9, 9])))
    renderer.set_overlays(0)
    renderer.set_base(gpu.array(bitray.poses.from_translation([[-1, 0, 0]])))
    frame = renderer.render()
    assert_depths(frame["depth"], [2.5])
    for tensor in frame.values():
        np.testing.assert_array_equal(gpu.host(gpu.module.from_dlpack(tensor)), tensor.numpy(), strict=True)


def test_a_simulators_arrays_and_its_rays_stay_on_the_gpu(gpu, cuda):
    renderer = wall_renderer(cuda, [9, 9], outputs=["depth"], overlays=2, slots_per_overlay=1)
    renderer.spawn([0, 1], bitray.Instance.of_shape(bitray.Shape.cuboid([1, 9, 9])))
    positions = gpu.array(np.float32([[[0, 0, 0], [x, 0, 0]] for x in (-2, -4)]))
    rotations = gpu.array(np.tile(np.float32([1, 0, 0, 0]), (2, 2, 1)))
    renderer.gather_part_poses(positions, rotations, [1], order="wxyz")
    renderer.gather_cameras(positions, rotations, facing_wall([6]), [0], order="wxyz")
    assert_depths(renderer.render()["depth"], [3.5, 1.5])

    origins, directions = (gpu.array(np.tile(np.float32([x, 0, 0]), (2, 1, 1))) for x in (-7, 1))
    distance = renderer.launch_cast(origins, directions).distance
    assert distance.device == "cuda:0"
    np.testing.assert_allclose(gpu.host(gpu.module.from_dlpack(distance)), [[4.5], [2.5]], rtol=1e-6)


def test_jax_is_ordered_both_ways(renderer):
    jax, torch = import_or_skip("jax"), Torch()

    @jax.jit
    def slowly(matrix, values):
        for _ in range(30):
            matrix = jax.numpy.tanh(matrix @ matrix)
        return values * matrix.max()

    ones = jax.numpy.ones((8192, 8192))
    for distance in (4, 5, 6):
        renderer.set_cameras(slowly(ones, jax.numpy.asarray(facing_wall([distance] * 2))))
        torch.delay_renderer(renderer)
        read = slowly(ones, jax.dlpack.from_dlpack(renderer.launch()["depth"]))
        renderer.set_cameras(facing_wall([50, 50]))
        for _ in range(20):
            renderer.render()
        assert_depths(read, [distance] * 2)

    for distance in (7, 8):
        renderer.set_cameras(facing_wall([distance] * 2))
        torch.delay_renderer(renderer)
        tensor = renderer.launch()["depth"]
        depth = jax.dlpack.from_dlpack(tensor)
        assert_depths(depth * 1, [distance] * 2)
    assert depth.unsafe_buffer_pointer() == torch.module.from_dlpack(tensor).data_ptr()
    with pytest.raises(bitray.InputError, match="JAX"):
        renderer.render(out={"depth": depth})


def test_looks_come_from_the_gpu(gpu, cuda):
    renderer = wall_renderer(cuda, fidelity="low")
    renderer.define_looks([bitray.variations.Group(instances=[0])])
    renderer.set_looks(gpu.array(bitray.variations.looks(color=[[[0.5] * 3], [[0] * 3]])))
    assert renderer.render()["rgb"].numpy()[:, 4, 4, 0].tolist() == [188, 0]
    renderer.set_looks(gpu.array(bitray.variations.looks(color=[[[1] * 3], [[np.nan] * 3]])))
    with pytest.raises(bitray.FaultError, match="camera 1"):
        renderer.render()


def test_vertices_come_from_the_gpu(gpu, cuda):
    sheet = bitray.Mesh.grid([2, 2], 3, 2)
    renderer = wall_renderer(cuda, [9, 9], outputs=["depth"], overlays=2, slots_per_overlay=1)
    renderer.spawn([0, 1], bitray.Asset([bitray.Part(bitray.Instance(sheet), deformation="vertices")]))
    upright = np.asarray(sheet.positions)[:, [2, 0, 1]] * 20
    positions = np.ascontiguousarray(upright - np.array([[[2, 0, 0]], [[5, 0, 0]]]), np.float32)
    renderer.set_vertices(gpu.array(positions))
    assert_depths(renderer.render()["depth"], [7, 4])
    positions[1, 3] = np.nan
    renderer.set_vertices(gpu.array(positions))
    with pytest.raises(bitray.FaultError, match="of overlay 1"):
        renderer.render()
