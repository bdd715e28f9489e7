import gc
import weakref

import bitray
import numpy as np
import pytest
from support import assert_depths, facing_wall, wall_renderer


class Legacy:
    """An array of a library that knows no versioned capsules."""

    def __init__(self, array, **options):
        self.array, self.shape, self.options = array, array.shape, options

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream, **self.options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OnAnotherGpu:
    shape = (2, 12)

    def __dlpack_device__(self):
        return (2, 63)


def address(tensor):
    return tensor.numpy().ctypes.data


@pytest.mark.parametrize(
    "convert",
    [
        lambda array: array.astype(np.float64),
        lambda array: array.astype(">f4"),
        lambda array: np.repeat(array, 2, axis=1)[:, ::2],
        lambda array: np.frombuffer(b"?" + array.tobytes(), np.float32, offset=1).reshape(2, 12),
        lambda array: array.tolist(),
        np.asfortranarray,
        Legacy,
    ],
)
def test_host_inputs_are_converted(convert):
    renderer = wall_renderer("cpu")
    renderer.set_cameras(convert(facing_wall([5, 6])))
    assert_depths(renderer.render()["depth"], [5, 6])


def test_an_input_on_another_device_is_refused(backend):
    with pytest.raises(bitray.InputError, match="cameras is on cuda:63"):
        wall_renderer(backend).set_cameras(OnAnotherGpu())


def test_held_frames_outlive_later_frames_and_their_renderer(backend):
    renderer, held = wall_renderer(backend), []
    for distance, hold in enumerate(
        [lambda tensor: tensor, np.asarray, lambda tensor: tensor.numpy()[::1]], 1
    ):
        renderer.set_cameras(facing_wall([distance] * 2))
        held.append(hold(renderer.render()["depth"]))
    renderer.set_cameras(facing_wall([9, 9]))
    renderer.render()
    del renderer
    gc.collect()
    for distance, depth in enumerate(held, 1):
        assert_depths(depth, [distance] * 2)


def test_a_steady_loop_goes_round_two_buffers():
    renderer, addresses = wall_renderer("cpu"), set()
    for _ in range(50):
        frame = renderer.render()
        frame["depth"].__dlpack__()
        frame["depth"].__dlpack__(max_version=(1, 0))
        addresses.add(address(frame["depth"]))
    assert len(addresses) == 2


def test_both_kinds_of_capsule_share_memory():
    depth = wall_renderer("cpu").render()["depth"]
    assert '"dltensor"' in repr(depth.__dlpack__())
    assert '"dltensor_versioned"' in repr(depth.__dlpack__(max_version=(1, 3)))
    legacy = np.from_dlpack(Legacy(depth))
    assert_depths(legacy, [2, 3])
    assert legacy.ctypes.data == address(depth) != np.from_dlpack(Legacy(depth, copy=True)).ctypes.data
    assert depth.numpy().flags.writeable
    with pytest.raises(BufferError):
        depth.__dlpack__(dl_device=(2, 0))


@pytest.mark.parametrize("wrap", [lambda array: array, Legacy])
def test_out_fills_a_slice_of_the_users_buffer(backend, wrap):
    renderer, rollout = wall_renderer(backend), np.zeros((3, 2, 8, 8), np.float32)
    frame = renderer.render(out={"depth": wrap(rollout[1])})
    assert frame["rgb"].numpy()[..., 0].min() > 0
    renderer.set_cameras(facing_wall([9, 9]))
    renderer.render()
    assert_depths(rollout[1], [2, 3])
    assert not rollout[[0, 2]].any()


def test_a_frame_keeps_the_users_buffer_and_then_lets_it_go():
    renderer, buffer = wall_renderer("cpu"), np.zeros((2, 8, 8), np.float32)
    frame, alive = renderer.render(out={"depth": buffer}), weakref.ref(buffer)
    assert address(frame["depth"]) == buffer.ctypes.data
    del buffer
    assert alive() is not None
    del frame
    assert alive() is None


SHARED = np.zeros((2, 8, 8), np.float32)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ({"depth": np.zeros((2, 8, 8))}, r"out\['depth'\] has the dtype float64"),
        ({"depth": np.zeros((2, 64), np.float32)}, r"out\['depth'\] has the shape \(2, 64\)"),
        ({"depth": SHARED.transpose(0, 2, 1)}, r"out\['depth'\] is strided"),
        ({"depth": np.frombuffer(bytes(512), np.float32).reshape(2, 8, 8)}, "read-?only"),
        ({"depth": np.zeros(513, np.uint8)[1:].view(np.float32).reshape(2, 8, 8)}, "not aligned"),
        ({"range": SHARED}, "not among"),
        ({"depth": SHARED, "rgb": SHARED.view(np.uint8).reshape(2, 8, 8, 4)}, "overlap"),
    ],
)
def test_a_bad_out_is_refused_by_name(out, message):
    with pytest.raises(bitray.InputError, match=message):
        wall_renderer("cpu").render(out=out)
    assert not SHARED.any()
