"""A camera sensor for mjlab, in place of its own."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np
import torch
import warp
from mjlab import sensor

from .._device import Options
from .._output_format import OutputFormat
from ._worlds import Worlds

__all__ = ["CameraSensor", "CameraSensorCfg", "CameraSensorData"]

#: mjlab's own camera draws none of these, and tasks mark goals with sites that a policy must not see.
_IGNORED = "sites", "tendons", "skins", "rangefinders", "plugins"
#: The arrays of a `mujoco_warp.Data` whose change makes an image stale.
_POSES = "geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat", "light_xpos", "light_xdir", "flexvert_xpos"


@dataclass
class CameraSensorCfg(sensor.CameraSensorCfg):  # type: ignore[misc]
    """mjlab's configuration of a camera, which bitray renders."""

    #: More keywords for `Worlds`, such as `anti_aliasing`, `room` or `ignore`.
    options: dict[str, Any] = field(default_factory=dict)

    def build(self) -> "CameraSensor":
        """Makes the sensor."""
        return CameraSensor(self)


@dataclass
class CameraSensorData(sensor.CameraSensorData):  # type: ignore[misc]
    """mjlab's images, and which of them are spoilt."""

    #: bool (num_envs,): whether an environment has a pose that is not finite.
    diverged: torch.Tensor | None = None


class CameraSensor(sensor.CameraSensor):  # type: ignore[misc]
    """It renders when its `data` is read after the simulation has moved or been randomised."""

    requires_sensor_context = False

    def initialize(self, mj_model: mujoco.MjModel, model: Any, data: Any, device: str) -> None:
        """Makes `worlds`, with one for each environment."""
        super().initialize(mj_model, model, data, device)
        # Environments hand over their arrays in a wrapper.
        self._model, self._data = (getattr(each, "struct", each) for each in (model, data))
        cfg, self._device = self.cfg, torch.device(device)
        options = {"backend": _backend_on(self._device), "ignore": _IGNORED, "far": math.inf, **cfg.options}
        switches = {"textures": cfg.use_textures, "shadows": cfg.use_shadows}
        ignored = [*np.atleast_1d(options.pop("ignore")), *(name for name, on in switches.items() if not on)]
        self.worlds = Worlds(
            mj_model,
            self._data.nworld,
            cameras=self.camera_idx,
            width=cfg.width,
            height=cfg.height,
            outputs=["diverged", *("semantic" if it == "segmentation" else it for it in cfg.data_types)],
            output_format=OutputFormat(alpha=False, miss=0.0, signed=True),
            groups=cfg.enabled_geom_groups,
            ignore=ignored,
            **options,
        )
        self._objects = torch.as_tensor(self.worlds.labels._objects, device=self._device)
        self._poses, self._fields = _Watch(self._data, _POSES), _Watch(self._model, self.worlds._fields.own)
        self._has_new_fields = True

    @property
    def data(self) -> Any:
        """The images of the simulation as it now is."""
        # A reward may read them before the step's last `forward`, which mjlab does not report to this sensor.
        self._has_new_fields |= self._fields.has_changed()
        if self._poses.has_changed() or self._has_new_fields:
            self._invalidate_cache()
        return super().data

    def _compute_data(self) -> CameraSensorData:
        self.worlds.update(self._data, self._model if self._has_new_fields else None)
        self._has_new_fields = False
        frame = self.worlds.renderer._step()
        images = {name: torch.from_dlpack(tensor).to(self._device) for name, tensor in frame.items()}
        # The last object stands for a miss, whose label is -1, and for whatever is not the model's.
        labels = images["semantic"].clamp(max=len(self._objects) - 1) if "semantic" in images else None
        return CameraSensorData(
            rgb=images.get("rgb"),
            depth=images["depth"][..., None] if "depth" in images else None,
            segmentation=None if labels is None else self._objects[labels],
            diverged=images["diverged"] != 0,
        )


class _Watch:
    """Compares some of an object's Warp arrays with their last values, on their own device."""

    def __init__(self, owner: Any, names: Iterable[str]) -> None:
        self._owner = owner
        self._names = [name for name in names if isinstance(getattr(owner, name, None), warp.array)]
        self._last = self._read()

    def has_changed(self) -> bool:
        before, self._last = self._last, self._read()
        return not torch.equal(before, self._last)

    def _read(self) -> torch.Tensor:
        arrays = (getattr(self._owner, name) for name in self._names)
        return torch.cat([warp.to_torch(array).flatten().float() for array in arrays if array.size])


def _backend_on(device: torch.device) -> Any:
    return Options("cuda", device=device.index or 0) if device.type == "cuda" else "cpu"
