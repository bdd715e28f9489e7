import io
import math
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import Shape, borrow
from ._errors import InputError, MissingOutputError, UnavailableError
from ._guard import guarded_methods
from ._load import FilePath
from ._output_format import OutputFormat, as_default
from ._settings import Settings
from ._tensor import Tensor

if TYPE_CHECKING:
    import PIL.Image

#: Pixels between the outputs in a preview.
_GAP = 8


class Layout(NamedTuple):
    """What a frame has of one output."""

    #: Its position among the frame's outputs.
    position: int
    cameras: list[int]
    shape: Shape
    dtype: str


#: An output's name and bytes, and an array for it if the caller has one.
Wanted: TypeAlias = tuple[str, int, _native.Array | None]


def lay_out(
    renderer: _native.Renderer, output_format: OutputFormat
) -> tuple[dict[str, Layout], list[Wanted]]:
    """The outputs of a renderer's next frame, and how to ask for them."""
    layouts: dict[str, Layout] = {}
    wanted: list[Wanted] = []
    for name in renderer.settings().outputs:
        cameras, shape, dtype = renderer.layout(name)
        if cameras:
            dtype = "int32" if dtype == "uint32" and output_format.signed else dtype
            layouts[name] = Layout(len(layouts), cameras, tuple(shape), dtype)
            wanted.append((name, math.prod(shape) * np.dtype(dtype).itemsize, None))
    return layouts, wanted


@guarded_methods
class Frame(Mapping[str, Tensor]):
    """The outputs of one launch, by name. Each holds the cameras that have it, in order."""

    __slots__ = ("_arrays", "_layouts", "output_format", "settings")

    def __init__(
        self,
        settings: Settings,
        output_format: OutputFormat,
        layouts: dict[str, Layout],
        arrays: list[_native.Array],
    ) -> None:
        #: The settings that it was rendered with.
        self.settings = settings
        #: The layout and the dtypes of its outputs.
        self.output_format = output_format
        self._layouts, self._arrays = layouts, arrays

    def __getitem__(self, output: str) -> Tensor:
        position, _, shape, dtype = self._layout(output)
        return Tensor(self._arrays[position], shape, dtype)

    def __iter__(self) -> Iterator[str]:
        return iter(self._layouts)

    def __len__(self) -> int:
        return len(self._layouts)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the pixels, and opens on the host."""
        return _from_tensors, (self.settings, self.output_format, self._layouts, list(self.values()))

    def cameras(self, output: str) -> list[int]:
        """The camera of each row of an output."""
        return list(self._layout(output).cameras)

    def hash(self, output: str) -> str:
        """The XXH3 hash of an output's bytes, as the `bitray` command writes it into its manifest."""
        array = self[output].numpy()
        return f"{borrow(output, array, array.dtype.name, None).hash():016x}"

    def preview(self, *outputs: str, camera: int | None = None) -> "PIL.Image.Image":
        """A coloured picture of these outputs (by default all): of the first 256 cameras, or of one."""
        import PIL.Image

        sheets = [self._sheet(output, camera) for output in outputs or self]
        width = max((sheet.shape[1] for sheet in sheets), default=1)
        padded = [np.pad(sheet, ((0, _GAP), (0, width - sheet.shape[1]), (0, 0))) for sheet in sheets]
        return PIL.Image.fromarray(np.concatenate(padded)[:-_GAP, :, :3])

    def save(self, path: FilePath, output: str | None = None, *, camera: int = 0) -> None:
        """Saves one camera's `rgb` as `.png`, or a float image as `.exr`: by default `radiance`.

        An old file is replaced only once the new one is whole. With a transparent background, `radiance`
        needs the output `alpha` too.
        """
        output = output or ("radiance" if Path(path).suffix.lower() == ".exr" else "rgb")
        alpha = self._image("alpha", camera) if self._has("alpha", camera) else None
        _native.save_image(path, output, self.settings, self._image(output, camera), alpha)

    def show(self, *outputs: str, camera: int | None = None) -> None:
        """Shows the `preview` in the notebook, or else in the desktop's image viewer."""
        import PIL.ImageShow

        picture = self.preview(*outputs, camera=camera)
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(picture)
        elif not PIL.ImageShow.show(picture):
            raise UnavailableError("there is no notebook or image viewer; use frame.preview().save(path)")

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.preview().save(file, "PNG")
        return file.getvalue()

    def __repr__(self) -> str:
        return (
            f"<bitray.Frame of {', '.join(f'{name} {each.shape}' for name, each in self._layouts.items())}>"
        )

    def _layout(self, output: str) -> Layout:
        if output not in self._layouts:
            raise MissingOutputError(
                f"the frame has no {output!r}, only {list(self)}; see the renderer's outputs"
            )
        return self._layouts[output]

    def _on_host(self, output: str, rows: slice) -> _native.Array:
        array = as_default(self.output_format, output, self[output].numpy()[rows])
        return borrow(output, array, array.dtype.name, None)

    def _has(self, output: str, camera: int) -> bool:
        return output in self._layouts and camera in self._layouts[output].cameras

    def _image(self, output: str, camera: int) -> _native.Array:
        if not self._has(output, camera):
            raise InputError(f"camera {camera} has no {output} in this frame")
        row = self._layouts[output].cameras.index(camera)
        return self._on_host(output, slice(row, row + 1))

    def _sheet(self, output: str, camera: int | None) -> npt.NDArray[np.uint8]:
        if camera is not None:
            return self._image(output, camera).preview(output, self.settings, None)
        return self._on_host(output, slice(None)).preview(output, self.settings, len(self.cameras(output)))


def _from_tensors(
    settings: Settings, output_format: OutputFormat, layouts: dict[str, Layout], tensors: list[Tensor]
) -> Frame:
    return Frame(settings, output_format, layouts, [tensor._array for tensor in tensors])
