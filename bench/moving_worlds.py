"""Times `bitray.mujoco.Worlds` beside MuJoCo Warp's renderer, on the same states of the same models."""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
import numpy.typing as npt
import warp as wp
from bitray.mujoco import Worlds

Floats = npt.NDArray[np.float32]
Step = Callable[[], object]
#: MuJoCo Warp draws none of these.
IGNORED = "reflections", "sites", "tendons", "rangefinders"

#: The share of its range by which each joint moves, and the metres by which each free body does.
SPREAD = 0.1


@dataclass(frozen=True)
class Mode:
    name: str
    output: str
    has_shadows: bool = False


MODES = Mode("depth", "depth"), Mode("lit colour", "rgb"), Mode("shadows", "rgb", has_shadows=True)


def random_states(model: mujoco.MjModel, count: int) -> Floats:
    """Joint positions around the keyframe `home`, or else around the model's own."""
    home = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home")
    states = np.tile(model.key_qpos[home] if home >= 0 else model.qpos0, (count, 1))
    random = np.random.default_rng(0)
    for joint, first in enumerate(model.jnt_qposadr):
        shifts, kind = random.uniform(-1, 1, (3, count)), int(model.jnt_type[joint])
        if kind == int(mujoco.mjtJoint.mjJNT_FREE):
            states[:, first : first + 2] += SPREAD * shifts[:2].T
            for turn, yaw in zip(states[:, first + 3 : first + 7], shifts[2] * np.pi / 2, strict=True):
                mujoco.mju_mulQuat(turn, np.array([np.cos(yaw), 0, 0, np.sin(yaw)]), turn.copy())
        elif kind != int(mujoco.mjtJoint.mjJNT_BALL):
            low, high = model.jnt_range[joint] if model.jnt_limited[joint] else (-np.inf, np.inf)
            reach = SPREAD * (high - low if model.jnt_limited[joint] else 2 * np.pi)
            states[:, first] = np.clip(states[:, first] + reach * shifts[0], low, high)
    narrowed: Floats = states.astype(np.float32)
    return narrowed


def rippled(points: Floats) -> Floats:
    """Flexes' points, with a wave of its own in each world."""
    random = np.random.default_rng(0)
    wave_vectors, phases = random.normal(0, 8, (len(points), 3, 1)), random.uniform(0, 7, (len(points), 1, 1))
    moved: Floats = (points + SPREAD * np.sin(points @ wave_vectors + phases) * [0, 0, 1]).astype(np.float32)
    return moved


def warp_step(
    model: mujoco.MjModel, batch: tuple[Any, Any], camera: int, mode: Mode, size: int
) -> tuple[Step, Any]:
    """Its refit and render as one CUDA graph, and their context."""
    is_color = mode.output == "rgb"
    context = mjw.create_render_context(
        model,
        nworld=batch[1].nworld,
        cam_res=(size, size),
        cam_active=[each == camera for each in range(model.ncam)],
        render_rgb=is_color,
        render_depth=not is_color,
        render_seg=False,
        render_skybox=is_color and int(mujoco.mjtTexture.mjTEXTURE_SKYBOX) in model.tex_type,
        use_textures=is_color,
        use_shadows=mode.has_shadows,
    )

    def step() -> None:
        mjw.refit_bvh(*batch, context)
        mjw.render(*batch, context)

    step()
    with wp.ScopedCapture() as capture:
        step()
    return lambda: wp.capture_launch(capture.graph), context


def bitray_step(worlds: Worlds, state: dict[str, Any]) -> Step:
    def step() -> None:
        worlds.set_state(**state)
        worlds.renderer.launch()

    return step


def milliseconds(step: Step, wait: Step, steps: int) -> float:
    step()
    wait()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    wait()
    return (time.perf_counter() - start) * 1000 / steps


def unlike_depths(ours: Floats, theirs: Floats) -> float:
    """The percentage of pixels within 10 m whose depths differ by more than 1 mm."""
    theirs = np.where(theirs > 0, theirs, np.inf).reshape(ours.shape)
    near = np.minimum(ours, theirs) < 10
    return float(100 * np.mean(np.abs(ours[near] - theirs[near]) > 1e-3))


def measure(view: str, options: argparse.Namespace) -> list[list[float]]:
    """Prints a view's rows, and returns their ratios."""
    path, _, name = view.partition("@")
    model = (mujoco.MjModel.from_binary_path if path.endswith(".mjb") else mujoco.MjModel.from_xml_path)(path)
    camera, data = model.cam(name or 0).id, mjw.make_data(model, nworld=options.worlds)
    batch = mjw.put_model(model), data
    data.qpos.assign(random_states(model, options.worlds))
    mjw.fwd_kinematics(*batch)
    on_gpu = {
        field: getattr(data, field)
        for field in ("geom_xpos", "cam_xpos", "cam_xmat", "light_xpos", "light_xdir")
    }
    on_gpu["geom_xmat"] = data.geom_xquat
    if model.nflex:
        data.flexvert_xpos.assign(rippled(data.flexvert_xpos.numpy()))
        on_gpu["flexvert_xpos"] = data.flexvert_xpos
    ratios = []
    for mode in MODES:
        settings = {
            "width": options.size,
            "height": options.size,
            "ignore": IGNORED if mode.has_shadows else (*IGNORED, "shadows"),
        }
        worlds = Worlds(
            model, options.worlds, cameras=[camera], outputs=[mode.output], backend="cuda", **settings
        )
        theirs, context = warp_step(model, batch, camera, mode, options.size)
        contenders: list[tuple[Step, Step]] = [(theirs, wp.synchronize)]
        for state in on_gpu, {field: array.numpy() for field, array in on_gpu.items()}:
            contenders.append((bitray_step(worlds, state), worlds.renderer.sync))
        rounds = [[milliseconds(*each, options.steps) for each in contenders] for _ in range(options.rounds)]
        peer, *ours = map(statistics.median, zip(*rounds, strict=True))
        ratios.append([peer / each for each in ours])
        cells = [f"{Path(path).stem} {name}".strip(), mode.name, f"{peer:.2f}"]
        cells += [f"{each:.2f} | {peer / each:.2f}" for each in ours]
        unlike = ""
        if mode.output == "depth":
            depths = worlds.renderer.render()["depth"].numpy(), context.depth_data.numpy()
            unlike = f"{unlike_depths(*depths):.3f}"
        print("|", " | ".join([*cells, unlike]), "|", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "views", nargs="+", metavar="MODEL[@CAMERA]", help="MJCF or .mjb, and a camera's name"
    )
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    wp.config.log_level = wp.LOG_WARNING
    print("| View | Output | MuJoCo Warp | Poses on the GPU | Ratio | From NumPy | Ratio | Unlike |")
    print("|---|---|---:|---:|---:|---:|---:|---:|")
    ratios = [row for view in options.views for row in measure(view, options)]
    on_gpu, from_numpy = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"| Geometric mean | | | | {on_gpu:.2f} | | {from_numpy:.2f} | |")


if __name__ == "__main__":
    main()
