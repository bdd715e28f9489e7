"""Holds `bitray.mujoco` to MuJoCo's OpenGL renderer, on dm_control's and Gymnasium's tasks."""

import argparse
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import mujoco
import numpy as np
import numpy.typing as npt
import PIL.Image
from bitray.mujoco import Renderer, Worlds
from dm_control import suite

Array: TypeAlias = npt.NDArray[Any]
#: Colour, depth and segmentation.
Shot: TypeAlias = tuple[Array, Array, Array]
#: A collection's name, a task's, and what holds its model and its state.
Task: TypeAlias = tuple[str, str, Any, Any]

GYMNASIUM = (
    "Ant HalfCheetah Hopper Humanoid HumanoidStandup InvertedDoublePendulum InvertedPendulum Pusher Reacher "
    "Swimmer Walker2d"
)
STEPS = 10
PICTURED = "dog walk 0", "quadruped escape 2", "ball_in_cup catch 0", "manipulator bring_ball 0", "Ant 0"


@dataclass(frozen=True)
class View:
    collection: str
    name: str
    theirs: Shot
    ours: Shot
    #: MuJoCo Warp's colours, if they were asked for and it takes the model.
    warps: Array | None

    @property
    def color_error(self) -> float:
        return self.error_of(self.ours[0])

    def error_of(self, color: Array) -> float:
        return float(np.abs(color.astype(int) - self.theirs[0]).mean())

    @property
    def agreement(self) -> float:
        """The percentage of pixels with the same segment, and a depth within 1%."""
        is_near = np.isclose(self.ours[1], self.theirs[1], rtol=0.01)
        return float(100 * np.mean(is_near & (self.ours[2] == self.theirs[2]).all(axis=-1)))


def tasks(files: list[Path]) -> Iterator[Task]:
    """Each after a reset, and some steps with random actions."""
    random = np.random.default_rng(0)
    for domain, name in suite.ALL_TASKS:
        environment = suite.load(domain, name, task_kwargs={"random": 0})
        environment.reset()
        for _ in range(STEPS):
            environment.step(random.uniform(-1, 1, environment.action_spec().shape))
        yield "dm_control", f"{domain} {name}", environment.physics.model.ptr, environment.physics.data.ptr
        environment.physics.free()
    for name in GYMNASIUM.split():
        gym = gymnasium.make(f"{name}-v5").unwrapped
        gym.reset(seed=0)
        for _ in range(STEPS):
            gym.step(random.uniform(gym.action_space.low, gym.action_space.high))
        yield "Gymnasium", name, gym.model, gym.data
    for path in files:
        model = mujoco.MjModel.from_xml_path(str(path))
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, STEPS)
        yield "Files", path.stem, model, data


def shoot(renderer: Any, data: Any, camera: int) -> Shot:  # noqa: ANN401
    options = mujoco.MjvOption()
    options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
    renderer.update_scene(data, camera, options)
    color = renderer.render()
    renderer.enable_depth_rendering()
    depth = renderer.render()
    renderer.enable_segmentation_rendering()
    segments = renderer.render()
    renderer.disable_segmentation_rendering()
    return color, depth, segments


def warp_colors(model: Any, data: Any, size: int) -> list[Array]:  # noqa: ANN401
    """Each camera's from MuJoCo Warp, with its textures, shadows and sky, unless it refuses the model."""
    import mujoco_warp as mjw
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    try:
        batch = mjw.put_model(model), mjw.put_data(model, data)
    except NotImplementedError:
        return []
    has_sky = int(mujoco.mjtTexture.mjTEXTURE_SKYBOX) in model.tex_type
    context = mjw.create_render_context(
        model, cam_res=(size, size), render_rgb=True, use_shadows=True, render_skybox=has_sky
    )
    mjw.refit_bvh(*batch, context)
    mjw.render(*batch, context)
    return list(context.rgb_data.numpy().view(np.uint8).reshape(-1, size, size, 4)[..., 2::-1])


def views(task: Task, size: int, with_warp: bool) -> Iterator[View]:
    """Through `Worlds`; or for a model with no camera, from the free one through `Renderer`."""
    collection, name, model, data = task
    model.vis.quality.offsamples = 0
    mujoco.mj_forward(model, data)
    if model.ncam:
        outputs = ["rgb", "depth", "semantic"]
        worlds = Worlds(model, 1, width=size, height=size, outputs=outputs, ignore=["rangefinders"])
        worlds.update([data])
        frame = worlds.renderer.render()
        depths = np.minimum(frame["depth"].numpy(), worlds.renderer.settings.far)
        segments = worlds.labels.segmentation(frame["semantic"])
        ours = list(zip(frame["rgb"].numpy()[..., :3], depths, segments, strict=True))
    else:
        ours = [shoot(Renderer(model, size, size), data, -1)]
    with mujoco.Renderer(model, size, size) as renderer:
        theirs = [shoot(renderer, data, camera) for camera in range(model.ncam) or [-1]]
    warps = warp_colors(model, data, size) if with_warp and model.ncam else []
    for camera, pair in enumerate(zip(theirs, ours, strict=True)):
        yield View(collection, f"{name} {camera}", *pair, warps[camera] if warps else None)


def print_beside_warp(found: list[View]) -> None:
    errors = {it.name: (it.color_error, it.error_of(it.warps)) for it in found if it.warps is not None}
    ours, warps = map(statistics.mean, zip(*errors.values(), strict=True))
    print(f"\nIn {len(errors)} views, the mean error is {ours:.2f}, and MuJoCo Warp's {warps:.2f}.")
    for name, (ours, warps) in errors.items():
        if ours >= warps:
            print(f"- {name}: {ours:.2f}, and MuJoCo Warp's {warps:.2f}")


def row(collection: str, found: list[View]) -> str:
    worst, least = max(found, key=lambda it: it.color_error), min(found, key=lambda it: it.agreement)
    cells = [
        f"{statistics.mean(view.color_error for view in found):.2f}",
        f"{worst.color_error:.1f} ({worst.name})",
        str(sum(view.color_error > 6 for view in found)),
        f"{least.agreement:.2f} ({least.name})",
        str(sum(view.agreement < 99.5 for view in found)),
    ]
    return f"| {collection} | {len(found)} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="MJCF", help="more models")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--picture", type=Path, help="saves some of MuJoCo's views above bitray's")
    parser.add_argument("--warp", action="store_true", help="also finds MuJoCo Warp's errors")
    options = parser.parse_args()
    found = [view for task in tasks(options.files) for view in views(task, options.size, options.warp)]
    print("| Models | Views | Mean error | Worst | Above 6 | Least agreement, % | Below 99.5% |")
    print("|---|---:|---:|---|---:|---|---:|")
    for collection in dict.fromkeys(view.collection for view in found):
        print(row(collection, [view for view in found if view.collection == collection]))
    if options.warp:
        print_beside_warp(found)
    if options.picture:
        pairs = [np.vstack([view.theirs[0], view.ours[0]]) for view in found if view.name in PICTURED]
        PIL.Image.fromarray(np.hstack(pairs)).save(options.picture)


if __name__ == "__main__":
    main()
