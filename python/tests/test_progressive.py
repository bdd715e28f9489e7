"""Accumulation, checkpoints and progress."""

import threading

import bitray
import pytest

OUTPUTS = ["rgb", "radiance", "variance", "albedo", "depth"]


@pytest.fixture(scope="module")
def house():
    scene = bitray.house()
    return scene, bitray.default_cameras(scene, 2)


def tracer(house, backend="cpu", **settings):
    settings = {"width": 8, "height": 8, "spp": 16, "progressive": True, "seed": 7, **settings}
    renderer = bitray.Renderer(
        house[0], cameras=2, integrator="path", outputs=OUTPUTS, backend=backend, **settings
    )
    renderer.set_cameras(house[1])
    return renderer


def hashes(frame):
    return [frame.hash(name) for name in OUTPUTS]


def test_four_times_16_samples_are_64(house, backend):
    renderer = tracer(house, backend)
    frames = [renderer.render() for _ in range(4)]
    assert renderer.accumulated_samples == 64
    assert hashes(frames[3]) == hashes(
        tracer(house, spp=64, progressive=False, memory_budget=1 << 16).render()
    )
    assert hashes(frames[0]) != hashes(frames[3])


def test_a_reset_replays_the_seed(house):
    renderer = tracer(house)
    first = hashes(renderer.render())
    for restart in renderer.reset_samples, lambda: renderer.set_cameras(house[1]):
        restart()
        assert renderer.accumulated_samples == 0
        assert hashes(renderer.render()) == first
    renderer.set_seed(2**64 - 1)
    assert hashes(renderer.render()) != first


def test_a_checkpoint_resumes_on_another_backend(house, backend, tmp_path):
    first, second, path = tracer(house, backend), tracer(house), tmp_path / "film"
    saved = hashes(first.render())
    path.write_text("an older one")
    first.save_checkpoint(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], first.checkpoint())
    assert hashes(second.resume(path)) == saved
    second.set_spp(48)
    whole = hashes(tracer(house, spp=64).render())
    assert hashes(second.render()) == whole
    assert (hashes(first.resume(second.checkpoint())), first.accumulated_samples) == (whole, 64)


def test_a_bad_checkpoint_is_refused_and_loses_nothing(house, tmp_path):
    renderer, other = tracer(house), tracer(house, seed=8)
    renderer.render(), other.render()
    good = renderer.checkpoint()
    for call, error, message in [
        (lambda: renderer.resume(other.checkpoint()), bitray.InputError, "another seed"),
        (lambda: renderer.resume(good[:-1]), bitray.InputError, "cut short"),
        (lambda: renderer.resume(tmp_path / "none"), bitray.FileError, "none"),
        (lambda: renderer.save_checkpoint(tmp_path / "no/film"), bitray.FileError, "no.film"),
        (lambda: tracer(house).save_checkpoint(tmp_path / "film"), bitray.InputError, "no samples"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert (renderer.checkpoint(), list(tmp_path.iterdir())) == (good, [])


def test_progress_rises_to_its_total_on_the_calling_thread(house, backend):
    renderer, calls = tracer(house, backend), []
    renderer.render()
    renderer.render(progress=lambda *counts: calls.append((*counts, threading.get_ident())))
    assert calls == sorted(set(calls))
    assert calls[-1] == (2 * 8 * 8 * 16, 2 * 8 * 8 * 16, threading.get_ident())


def test_progress_that_raises_stops_the_render(house):
    def stop(done, total):
        assert 0 < done < total
        raise TimeoutError

    renderer = tracer(house, width=256, height=256, spp=1 << 20)
    with pytest.raises(TimeoutError):
        renderer.render(progress=stop)
    renderer.resize(width=8, height=8)
    renderer.set_spp(16)
    assert hashes(renderer.render()) == hashes(tracer(house).render())
