"""Batches of a model's worlds."""

import math
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import mujoco
import numpy as np

from .._arrays import ArrayLike
from .._errors import InputError, UnsupportedError, UsageWarning
from .._guard import guarded_methods
from .._load import with_environment
from .._native import Placement
from .._renderer import Renderer
from .._scene import Asset, Instance, Part, Scene
from .._sensors import Lens
from .._settings import output_names, resolve
from .._step import Lent, Step
from . import _cameras, _room
from ._batches import Batch, HostBatch, batch_of, by_world, is_traced, model_fields
from ._deformed import KINDS, VISIBLE_GROUPS
from ._fields import Array, Fields, kind_of
from ._labels import Labels
from ._lights import light_of, light_table, set_lights
from ._model import Converted, lights_move, viewpoints
from ._stage import Stage, checked_order
from ._surroundings import Surroundings, options_of
from ._unwrap import at_rest, is_from_dm_control, model_of

Size: TypeAlias = tuple[int, int]

_OBJECTS = "sites", "tendons", "skins", "flexes", "rangefinders", "plugins", "planes"
IGNORABLE = [*_OBJECTS, "textures", "lights", "shadows", "reflections", "skybox", "haze"]
_COLORS = {"rgb", "rgb_float", "radiance"}
_TRACED = {"alpha", "albedo", "shading_normals", "variance"}
_POSED = (
    "geom_xpos",
    "geom_xmat",
    "cam_xpos",
    "cam_xmat",
    "site_xpos",
    "site_xmat",
    "light_xpos",
    "light_xdir",
)


@guarded_methods
class Worlds:
    """Many copies of one model, each seen by the same cameras, as MuJoCo's own renderer would draw them.

    Rows of a frame go world by world, and within each camera by camera. `semantic` holds geom ids.

    Args:
        model: The model, or a dm_control or Gymnasium object that holds one.
        count: The number of worlds.
        cameras: The names or ids of the model's cameras to render; by default all. A number of cameras
            that you place yourself, with `renderer.set_cameras`, goes in `free_cameras` instead.
        free_cameras: See `cameras`.
        sizes: The (width, height) of each camera that has its own, or `model` for each one's `resolution`.
        groups: The geom groups to show.
        ignore: What to leave out, among sites, tendons, skins, flexes, rangefinders, plugins, planes,
            textures, lights, shadows, reflections, skybox and haze.
        fog: Whether to draw the model's fog.
        room: A scene to set the model in. Its light and its background replace the headlight and the sky.
        pose: The model's pose in the room. Poses and outputs stay in the model's frame.
        spare_slots: The number of parts that each world has room for, to `spawn` beside the model.
        freeze_welded: Whether the geoms that are welded to the world stay as they are now. They are then
            stored once for all worlds, which suits terrains of thousands of geoms.
        **settings: As for `bitray.Renderer`. `near` and `far` default to MuJoCo's planes. Without a room
            or another integrator, `fidelity` defaults to `phong`.
    """

    def __init__(
        self,
        model: Any,
        count: int,
        *,
        cameras: str | int | Sequence[str | int] | None = None,
        free_cameras: int = 0,
        sizes: Mapping[str | int, Size] | Literal["model"] | None = None,
        groups: Collection[int] = VISIBLE_GROUPS,
        ignore: Collection[str] = (),
        fog: bool = False,
        room: Scene | None = None,
        pose: ArrayLike | None = None,
        spare_slots: int = 0,
        freeze_welded: bool = False,
        **settings: Any,
    ) -> None:
        self._ignore = _checked_ignore(model, ignore)
        model = self.model = model_of(model)
        self.count, self._rest = count, at_rest(model)
        self._fields = Fields(model, count, has_textures="textures" not in self._ignore)
        #: What the `semantic` output holds.
        self.labels = Labels(model)
        self._environment, self._fog = settings.pop("environment", None), fog
        settings = _with_defaults(model, settings, has_room=room is not None)
        self._stage = Stage(self._fields, self._rest, self.labels, groups, self._ignore, freeze_welded)
        if pose is not None and room is None:
            raise InputError("pose is the model's in a room, and there is none")
        if fog and (room is not None or settings.get("fidelity") != "phong"):
            raise InputError("fog needs the fidelity phong, and no room")
        self._room = None if room is None else _room.around(room, pose, self.labels)
        self._surroundings = Surroundings(self._stage.visuals.textures)
        self._is_lit = not (_COLORS | _TRACED).isdisjoint(settings["outputs"])
        self._require_drawable(settings["outputs"])

        self._options, scene = options_of(model), self._scene()
        #: The ids of the model's cameras that have each (width, height).
        self.cameras = _cameras.by_size(model, cameras, free_cameras, sizes, settings)
        #: A renderer for each of those sizes. Overlay i holds world i.
        self.renderers: dict[Size, Renderer] = {}
        for (width, height), ids in self.cameras.items():
            each, slots = free_cameras or len(ids), max(self._stage.slots + spare_slots, 1)
            sized = {**settings, "width": width, "height": height, "cameras": count * each}
            renderer = self.renderers[width, height] = Renderer(
                scene, overlays=count, slots_per_overlay=slots, **sized
            )
            renderer.set_overlays(np.arange(count).repeat(each)[:, None])
        #: Its scene, and its geoms as parts.
        self.converted = Converted(scene, self._stage.geom_asset, self._stage.ids["geom"], model.ngeom)
        self._stage.spawn(list(self.renderers.values()))
        self._mounted: dict[Size, tuple[Size, Array]] = {}
        self._has_lenses, self._has_warned = False, False
        self._state: dict[str, Any] = {}
        self._apply({"light", "cam"})
        self._pose({name: np.repeat(getattr(self._rest, name)[None], count, axis=0) for name in _POSED})
        self._stage.deform([self._rest])

    @property
    def renderer(self) -> Renderer:
        """What renders, where all cameras have one size."""
        if len(self.renderers) > 1:
            raise InputError(f"the cameras have the sizes {list(self.renderers)}; choose among `renderers`")
        return next(iter(self.renderers.values()))

    def render(self, data: Any, model: Any = None) -> dict[str, Any]:
        """Renders the worlds as `update` poses them. Outputs are NumPy's, Warp's or JAX's, as `data` is.

        It works within `jax.jit` and `scan`. Under `vmap`, each example is one world, or a share of them.
        """
        if is_traced(data, model):
            return self._render_traced(data, model)
        batch = self._update(data, model)
        return {name: batch.output(tensor) for name, tensor in self.renderer._step().items()}

    def update(self, data: Any, model: Any = None) -> None:
        """Poses each world, and takes up edits to the model. After `mj_step`, call `mj_forward` first.

        Args:
            data: An `MjData` for each world, a `mujoco_warp.Data`, or an `mjx.Data` with an axis of worlds.
            model: Their `MjModel`s, or their batched model. Its fields are then given to `set_fields`.
        """
        if is_traced(data, model):
            raise UnsupportedError("only render works within jit, vmap or scan, and it updates too")
        self._update(data, model)

    def set_state(
        self,
        geom_xpos: ArrayLike,
        geom_xmat: ArrayLike,
        cam_xpos: ArrayLike | None = None,
        cam_xmat: ArrayLike | None = None,
        *,
        site_xpos: ArrayLike | None = None,
        site_xmat: ArrayLike | None = None,
        light_xpos: ArrayLike | None = None,
        light_xdir: ArrayLike | None = None,
        flexvert_xpos: ArrayLike | None = None,
    ) -> None:
        """Poses the worlds from `MjData`'s arrays, each with a first axis of worlds.

        They may be float32 arrays on the renderer's GPU, and rotations may be MuJoCo's quaternions. Cameras
        and lights that are not given stay where they are, and sites follow their geoms.
        """
        arrays = geom_xpos, geom_xmat, cam_xpos, cam_xmat, site_xpos, site_xmat, light_xpos, light_xdir
        state = {name: array for name, array in zip(_POSED, arrays, strict=True) if array is not None}
        for first, second in zip(_POSED[::2], _POSED[1::2], strict=True):
            if (first in state) != (second in state):
                raise InputError(f"{first} and {second} must be given together")
        self._require_arrays_to_suffice()
        if flexvert_xpos is not None:
            state["flexvert_xpos"] = flexvert_xpos
        elif self._stage.deformed.shells:
            raise InputError("the model shows flexes; give flexvert_xpos, or ignore=['flexes']")
        self._take_edits()
        if site_xpos is None:
            self._stage.pose_sites_by_geoms(geom_xpos, geom_xmat)
        if light_xpos is None and not self._has_warned and self._has_lights() and lights_move(self.model):
            self._has_warned = True
            warnings.warn(
                "the model's lights move; give set_state light_xpos and light_xdir", UsageWarning, 3
            )
        self._pose(state)

    def set_fields(self, **fields: ArrayLike | None) -> None:
        """Gives each world its own values of the model's fields, such as `geom_rgba` or `cam_fovy`.

        Each has a first axis of worlds, and holds until it is given again. `None` restores the model's.
        """
        on_cpu = {
            name: None if values is None else self._fetch(name, values) for name, values in fields.items()
        }
        before, kinds = self._fields.given, set(map(kind_of, fields))
        self._fields.given = self._fields.with_given(on_cpu)
        try:
            self._apply(kinds)
        except InputError:
            self._fields.given = before
            self._apply(kinds)
            raise

    def spawn(self, worlds: int | Iterable[int], asset: Asset | Instance) -> list[Placement]:
        """Places a distractor in some worlds' spare slots, with labels of its own. Pose it on `renderer`."""
        parts = [Part(asset)] if isinstance(asset, Instance) else asset.parts
        visuals = iter(self.labels.relabelled((part.visual for part in parts if part.visual), {}))
        labelled = Asset([replace(part, visual=part.visual and next(visuals)) for part in parts])
        return self.renderer.spawn(worlds if isinstance(worlds, Iterable) else [worlds], labelled)

    def _update(self, data: Any, model: Any) -> Batch:
        batch = batch_of(data, self.count, self.model, model)
        self._take(*self._read(batch, model))
        if isinstance(batch, HostBatch):
            self._stage.deform(batch.states)
        return batch

    def _render_traced(self, data: Any, model: Any) -> dict[str, Any]:
        from .._xla import traceable

        state, fields = self._read(batch_of(data, self.count, self.model, model), model)
        worlds, each = math.prod(state["geom_xpos"].shape[:-2]), self.renderer.settings.cameras // self.count
        if not worlds or self.count % worlds:
            raise InputError(f"data has {worlds} worlds, but there are {self.count}")

        def pose(state: dict[str, Lent], fields: dict[str, Lent]) -> None:
            self._take(state, {name: self._fetch(name, values) for name, values in fields.items()})

        words = {name: values.astype(_dtype_of(name)) for name, values in fields.items()}
        return traceable(Step(self.renderer, pose), worlds * each)(state, words)

    def _read(self, batch: Batch, model: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arrays of a simulator's state that show, and the fields of its model."""
        if not isinstance(batch, HostBatch):
            self._require_arrays_to_suffice()
        is_wanted = {
            "site": len(self._stage.ids["site"]),
            "cam": self.model.ncam,
            "light": self._has_lights(),
            "flexvert": self._stage.deformed.shells,
        }
        names = [name for name in (*_POSED, "flexvert_xpos") if is_wanted.get(kind_of(name), True)]
        return batch.arrays(names), {} if model is None else model_fields(model, self._fields.own)

    def _take(self, state: Mapping[str, Any], fields: Mapping[str, Any]) -> None:
        own, given = self._fields.own, self._fields.given
        found = {name: by_world(name, values, own[name], self.count) for name, values in fields.items()}
        if changed := {name: it for name, it in found.items() if not _is_same(it, given.get(name))}:
            self.set_fields(**changed)
        self._take_edits()
        self._pose(state)

    def _require_arrays_to_suffice(self) -> None:
        if deformed := self._stage.deformed.read_kinds:
            raise InputError(
                f"only update with MjData can shape the model's {' and '.join(deformed)}; "
                f"or give ignore={deformed}"
            )

    def _take_edits(self) -> None:
        kinds, options = self._fields.edited(), options_of(self.model)
        if options != self._options:
            kinds |= {"light", "options"}
        if kinds:
            self._apply(kinds)
            self._fields.note_edits()
            self._options = options

    def _apply(self, kinds: set[str]) -> None:
        """Takes up the fields of these kinds."""
        if kinds & {"geom", "site", "mat", "hfield", *KINDS}:
            self._stage.restyle()
        if "options" in kinds and self._room is None:
            scene = self._scene()
            for renderer in self.renderers.values():
                renderer.set_scene(scene)
        if "light" in kinds and self._has_lights():
            table, rest = self._lights(), self._rest
            lights = [
                [
                    light_of(self.model, *each)
                    for each in zip(row, rest.light_xpos, rest.light_xdir, strict=True)
                ]
                for row in table
            ]
            for renderer in self.renderers.values():
                set_lights(renderer, lights if len(table) > 1 else lights[0])
        if "cam" in kinds:
            self._mounted.clear()
            self._set_lenses()
        self._pose({name: array for name, array in self._state.items() if kind_of(name) in kinds})

    def _pose(self, state: Mapping[str, Any]) -> None:
        for kind in "geom", "site":
            if f"{kind}_xpos" in state:
                self._stage.pose(kind, state[f"{kind}_xpos"], state[f"{kind}_xmat"])
        if "flexvert_xpos" in state:
            self._stage.shape_flexes(state["flexvert_xpos"])
        if "cam_xpos" in state:
            self._pose_cameras(state["cam_xpos"], state["cam_xmat"])
        for renderer in self.renderers.values() if "light_xpos" in state and self._has_lights() else ():
            renderer.set_light_positions(state["light_xpos"])
            renderer.set_light_directions(state["light_xdir"])
        # New lights and lenses must be posed again. A compiled program does that at each of its steps.
        kept = self._state | {name: it for name, it in state.items() if kind_of(name) in ("cam", "light")}
        self._state = {name: array for name, array in kept.items() if not isinstance(array, Lent)}

    def _pose_cameras(self, xpos: ArrayLike, xmat: ArrayLike) -> None:
        for size, ids in self.cameras.items():
            if not ids:
                continue
            renderer, order = (
                self.renderers[size],
                checked_order("cam", xpos, xmat, self.count, self.model.ncam),
            )
            now = renderer.settings.width, renderer.settings.height
            if size not in self._mounted or self._mounted[size][0] != now:
                self._mounted[size] = now, _cameras.mounted(self._fields, ids, *now)
                self._set_lenses()
            renderer.gather_cameras(xpos, xmat, self._mounted[size][1], ids, order=order)

    def _set_lenses(self) -> None:
        for size, ids in self.cameras.items():
            renderer = self.renderers[size]
            for lens, has_it in _cameras.lenses(
                self._fields, ids, renderer.settings.width / renderer.settings.height
            ):
                # Any lens takes slower kernels, and one that the user has set stays.
                self._has_lenses |= lens != Lens()
                if self._has_lenses:
                    renderer.set_lens(lens, has_it.ravel())

    def _has_lights(self) -> bool:
        return self._is_lit and self.model.nlight > 0 and "lights" not in self._ignore

    def _lights(self) -> Array:
        table = light_table(self._fields)
        table["castshadow"] *= "shadows" not in self._ignore
        return table if "lights" not in self._ignore else table[:, :0]

    def _scene(self) -> Scene:
        if self._room is None:
            scene = self._surroundings.scene(self._rest, self._lights()[0], self._ignore, self._fog)
        else:
            scene = self._room
        scene = replace(
            scene,
            instances=[*scene.instances, *self._stage.frozen_instances()],
            class_names=self.labels.names,
            viewpoints=[*viewpoints(self.model, self._rest), *scene.viewpoints],
        )
        return scene if self._environment is None else with_environment(scene, self._environment)

    def _require_drawable(self, outputs: Collection[str]) -> None:
        sees = _has_images(outputs)
        lacking = {
            "rangefinders": (
                "the rays of",
                sees and int(mujoco.mjtSensor.mjSENS_RANGEFINDER) in self.model.sensor_type,
            ),
            "plugins": ("what MuJoCo draws for", self._stage.deformed.has_decorations),
        }
        for name, (what, is_needed) in lacking.items():
            if is_needed and name not in self._ignore:
                raise UnsupportedError(
                    f"bitray cannot draw {what} the model's {name}; give ignore=[{name!r}]"
                )

    def _fetch(self, name: str, values: Any) -> Array:
        return next(iter(self.renderers.values()))._fetch(name, values, _dtype_of(name))


def _dtype_of(field: str) -> str:
    """A field's dtype on a GPU."""
    return "int32" if field.endswith(("id", "type", "group", "projection")) else "float32"


def _has_images(outputs: Collection[str]) -> bool:
    return not {"probe_distance", "probe_hit", "diverged"}.issuperset(outputs)


def _is_same(values: Array | None, given: Array | None) -> bool:
    return values is given if values is None or given is None else np.array_equal(values, given)


def _checked_ignore(model: Any, ignore: Collection[str]) -> set[str]:
    names = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := names.difference(IGNORABLE):
        raise InputError(f"ignore has {unknown.pop()!r}, which is not among {IGNORABLE}")
    # dm_control's own renderer leaves them out.
    return names | {"rangefinders"} if is_from_dm_control(model) else names


def _with_defaults(model: mujoco.MjModel, settings: dict[str, Any], has_room: bool) -> dict[str, Any]:
    outputs = output_names(settings.get("outputs", resolve({}).outputs))
    defaults: dict[str, Any] = {}
    # Probes are not clipped.
    if _has_images(outputs):
        defaults["near"] = model.vis.map.znear * model.stat.extent
        defaults["far"] = math.inf if has_room else model.vis.map.zfar * model.stat.extent
    is_direct = settings.get("integrator") in (None, "direct") and settings.get("preset") is None
    if is_direct and not has_room and not _COLORS.isdisjoint(outputs):
        defaults["fidelity"] = "phong"
    given = {name: value for name, value in settings.items() if value is not None}
    return {**defaults, **given, "outputs": outputs}
