"""Threads, Ctrl-C and forks. Each runs in an interpreter of its own, where a hang is a failure."""

import os

import pytest
from support import run_python

#: It makes a renderer whose frame would take hours on a CPU.
ENDLESS = """
import os, signal, threading, bitray, support
renderer = support.wall_renderer({options}, anti_aliasing=16, blur={blur})
renderer.render()
renderer.resize(width=2048, height=2048)
"""


@pytest.mark.parametrize("options", ["'oracle'", "'cpu'", "bitray.Options('cpu', threads=1)"])
def test_other_threads_run_and_ctrl_c_stops_a_long_render(options):
    output = run_python(
        ENDLESS.format(options=options, blur=16)
        + """
def interrupt():
    try:
        while True:
            renderer.set_exposure(1)
            threading.Event().wait(0.01)
    except bitray.BusyError:
        os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, interrupt).start()
try:
    renderer.render()
except KeyboardInterrupt:
    renderer.resize(width=2, height=2)
    support.assert_depths(renderer.render()["depth"], [2, 3])
    print("stopped")
"""
    )
    assert output == "stopped\n"


def test_ctrl_c_stops_a_path_tracer_whose_last_frame_was_quick(backend):
    output = run_python(f"""
        import os, signal, threading, support
        renderer = support.wall_renderer("{backend.info.backend}", integrator="path", width=256, spp=1)
        renderer.render()
        renderer.set_spp(1 << 20)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            renderer.render()
        except KeyboardInterrupt:
            renderer.set_spp(1)
            support.assert_depths(renderer.render()["depth"], [2, 3])
            print("stopped")
    """)
    assert output == "stopped\n"


def test_ctrl_c_stops_the_wait_for_a_gpu(cuda):
    output = run_python(
        ENDLESS.format(options="'cuda'", blur=128)
        + """
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    renderer.render()
except KeyboardInterrupt:
    import ctypes
    print(ctypes.CDLL("libcuda.so.1").cuStreamQuery(ctypes.c_void_p(renderer.cuda_stream)), flush=True)
    os._exit(0)
"""
    )
    not_ready = 600
    assert int(output) == not_ready


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_child_renders_afresh_or_is_told_why_not(backend):
    name = backend.info.backend
    output = run_python(f"""
        import gc, os, signal, bitray, pytest, support

        def house_hash(backend):
            scene = bitray.house()
            renderer = bitray.Renderer(scene, cameras=3, backend=backend)
            renderer.set_cameras(bitray.default_cameras(scene, 3))
            return renderer.render().hash("rgb")

        expected, renderer = house_hash("{name}"), support.wall_renderer("{name}")
        frame = renderer.render()
        if os.fork() == 0:
            signal.alarm(120)
            with pytest.raises(bitray.ForkError, match="spawn"):
                renderer.render()
            if frame["depth"].device == "cpu":
                support.assert_depths(frame["depth"], [2, 3])
            if "{name}" in ("cuda", "vulkan"):
                with pytest.raises(bitray.ForkError, match="spawn"):
                    house_hash("{name}")
            del renderer, frame
            gc.collect()
            print(house_hash("cpu") == expected)
        else:
            assert os.wait()[1] == 0
            support.assert_depths(renderer.render()["depth"], [2, 3])
    """)
    assert output == "True\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_child_casts_enough_rays_to_share_among_threads():
    output = run_python("""
        import os, signal, numpy as np, support

        def distances():
            origins = np.tile([-3, 0, 0], (50_000, 1))
            return np.unique(support.wall_renderer("cpu").cast(origins, [1, 0, 0]).distance).round(4)

        print(distances(), flush=True)
        if os.fork() == 0:
            signal.alarm(120)
            print(distances())
        else:
            assert os.wait()[1] == 0
    """)
    assert output == "[3.]\n[3.]\n"
