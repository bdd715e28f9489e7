"""A renderer as a PyTorch operator, held to the same calls made eagerly."""

import importlib

import bitray
import numpy as np
import pytest
from conftest import open_or_skip
from support import assert_depths, facing_wall, import_or_skip, wall_renderer

torch = import_or_skip("torch")
wrap = importlib.import_module("bitray.torch").wrap
FORMAT = bitray.OutputFormat(alpha=False, color="float32", channels_first=True, miss=0, signed=True)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_policy_compiles_as_one_graph_and_learns_from_its_pixels(device):
    settings = {"outputs": ["rgb", "depth", "semantic"], "output_format": FORMAT}
    compiled, eager = (wall_renderer(open_or_skip(device), **settings) for _ in range(2))
    for renderer in compiled, eager:
        renderer.set_noise(bitray.Noise(read=0.05))
    render = wrap(compiled, compiled.set_cameras)
    start = torch.tensor(np.asarray(facing_wall([0])), device=device)

    @torch.compile(fullgraph=True)
    def step(distances, weight):
        cameras = start - distances[:, None] * torch.eye(12, device=device)[0]
        first, second = render(cameras), render(cameras.T.contiguous().T)
        return first, second, (first["depth"] * (first["semantic"] == 7) * weight).mean()

    weight = torch.ones((), device=device, requires_grad=True)
    for distances in [2.0, 4], [5.0, 7]:
        *frames, loss = step(torch.tensor(distances, device=device, requires_grad=True), weight)
        eager.set_cameras(facing_wall(distances))
        for images in frames:
            for name, tensor in eager.render().items():
                np.testing.assert_array_equal(images[name].cpu(), tensor.numpy(), strict=True)
        assert not torch.equal(frames[0]["rgb"], frames[1]["rgb"])
        assert torch.autograd.grad(loss, weight)[0].item() == pytest.approx(np.mean(distances))


def test_each_wrapped_renderer_keeps_its_own_size_and_errors():
    small, large = wall_renderer("cpu"), wall_renderer("cpu", width=16, height=16)
    cameras = torch.tensor(np.asarray(facing_wall([4, 5])))
    for renderer in small, large:
        render = torch.compile(wrap(renderer, renderer.set_cameras), fullgraph=True, backend="aot_eager")
        depth = render(cameras)["depth"]
        assert depth.shape[-1] == renderer.settings.width
        assert_depths(depth, [4, 5])
        with pytest.raises(bitray.InputError, match="camera 0"):
            render(cameras * np.nan)
