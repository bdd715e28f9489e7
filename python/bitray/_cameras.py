"""The part of a renderer that places its cameras."""

from typing import Any

import numpy as np

from . import _arrays
from ._arrays import ArrayLike, Floats, Shape, from_bytes
from ._aspect import FittedCameras, are_square, as_rows, fitted, kind_of
from ._base import Base
from ._errors import InputError, warn_of_usage
from ._guard import guarded_methods


@guarded_methods
class Cameras(Base):
    #: A copy of the last cameras that were set, if they take their aspect ratio from the images.
    _fitted: Floats | None = None
    #: The size of the images for which cameras of unknown origin were last checked.
    _checked_size: tuple[int, int] | None = None

    def set_cameras(
        self, cameras: ArrayLike, *, open: ArrayLike | None = None, previous: ArrayLike | None = None
    ) -> None:
        """Sets all the (N, 12) cameras; see `bitray.cameras`.

        `open` gives them at shutter open, for blur, and `previous` in the previous frame, for flow.
        """
        close, open, previous = (self._fit(each) for each in (cameras, open, previous))
        self._raw.set_cameras(self._moments("cameras", close, open, previous, _check_cameras))
        is_fitted = issubclass(kind_of(cameras) or object, FittedCameras)
        self._fitted = as_rows("cameras", cameras).copy() if is_fitted else None
        self._check_aspect(cameras, slice(None))

    def set_camera(self, camera: ArrayLike, index: int = 0) -> None:
        """Sets the 12 numbers of one camera, which stands still during the exposure."""
        numbers = _arrays.floats("camera", self._fit(camera), 12)
        if numbers.size != 12:
            raise InputError(f"camera has the shape {numbers.shape}, but must be (12,); see set_cameras")
        self._raw.set_camera(index, numbers.ravel().tolist())
        if self._fitted is not None and index < len(self._fitted):
            self._fitted[index] = (
                as_rows("camera", camera) if kind_of(camera) is type(self._fitted) else np.nan
            )
        self._check_aspect(camera, slice(index, index + 1))

    def _fit(self, cameras: Any) -> Any:
        _arrays.require_camera_precision("cameras", cameras)
        return fitted(cameras, self.settings.width, self.settings.height)

    def _fit_again(self) -> None:
        """Keeps pixels square after a change of the images' shape."""
        if self._fitted is not None:
            self._fitted = self._fitted[: self.settings.cameras]
            for index, camera in enumerate(self._fit(self._fitted).tolist()):
                if not np.isnan(camera[0]):
                    self._raw.set_camera(index, camera)

    def _check_aspect(self, cameras: object, rows: slice) -> None:
        """A copy through another library loses the request for square pixels."""
        size = width, height = self.settings.width, self.settings.height
        if width == height or size == self._checked_size or kind_of(cameras):
            return
        self._checked_size = size
        if are_square(from_bytes(self._raw.cameras(), "float32", (-1, 12))[rows]):
            warn_of_usage(
                f"these cameras have a square view, which {width} x {height} images stretch; "
                f"make them with aspect={width}/{height}"
            )


def _check_cameras(name: str, shape: Shape) -> None:
    _arrays.check_shape(name, shape, (12,))
