"""The part of a renderer that makes one world differ from another: its parts' states, and its lights."""

from collections.abc import Sequence

from ._arrays import ArrayLike, Shape, check_shape
from ._base import Moments
from ._device import AssetHandle
from ._errors import InputError
from ._guard import guarded_methods
from ._look import Light, Material
from ._native import Placement
from ._overlays import Overlays
from ._scene import Asset, Instance, Part

#: A renderer takes factors on a size up to this, and down to its inverse.
MAX_SIZE_FACTOR = 2.0**19


@guarded_methods
class WorldStates(Overlays):
    """Each `set_part_` method takes a row for one `placement` or, by default, for all. Nothing is rebuilt.

    Arrays may be on the renderer's GPU, where flags and indices are int32.
    """

    #: The number of lights in each overlay.
    _light_count = 0

    def set_part_sizes(self, sizes: ArrayLike, placement: Placement | None = None) -> None:
        """Sets (placements, parts, 3) factors along the axes of each part's visual.

        A capsule keeps its round ends: the third factor is for its straight part.
        """
        self._raw.set_part_sizes(placement, self._part_values("sizes", sizes, (3,)))

    def set_part_colors(self, colors: ArrayLike, placement: Placement | None = None) -> None:
        """Sets (placements, parts, 3) linear base colours. A negative red restores a part's own."""
        self._raw.set_part_colors(placement, self._part_values("colors", colors, (3,)))

    def set_part_visibility(self, shown: ArrayLike, placement: Placement | None = None) -> None:
        """Shows or hides each of (placements, parts), in every output, shadow and query."""
        self._raw.set_part_visibility(placement, self._part_values("shown", shown, (), "int32"))

    def define_part_geometries(self, geometries: Sequence[Instance] | Asset | AssetHandle) -> None:
        """Says which geometries parts can choose, each with its materials and its `semantic` value."""
        asset = Asset([Part(each) for each in geometries]) if isinstance(geometries, Sequence) else geometries
        self._raw.define_part_geometries(self.device.load_asset(asset)._raw)

    def set_part_geometries(self, indices: ArrayLike, placement: Placement | None = None) -> None:
        """Chooses one of those geometries for each of (placements, parts), or with -1 its own."""
        self._raw.set_part_geometries(placement, self._part_values("indices", indices, (), "int32"))

    def define_part_materials(self, materials: Sequence[Material]) -> None:
        """Says which opaque materials parts can choose."""
        self._raw.define_part_materials(materials)

    def set_part_materials(self, indices: ArrayLike, placement: Placement | None = None) -> None:
        """Chooses one of those materials for each of (placements, parts), or with -1 its own."""
        self._raw.set_part_materials(placement, self._part_values("indices", indices, (), "int32"))

    def set_lights(self, lights: Sequence[Light] | Sequence[Sequence[Light]]) -> None:
        """Gives each overlay lights of its own, in the world's frame: one list for all, or one for each.

        A camera has its scene's lights, and then those of the overlays that it sees.
        """
        rows = [[row] if isinstance(row, Light) else list(row) for row in lights]
        is_shared = all(isinstance(row, Light) for row in lights)
        if not is_shared and (len(rows) != self.settings.overlays or len(set(map(len, rows))) > 1):
            raise InputError(f"lights must have {self.settings.overlays} lists of one length, or be one list")
        count = len(rows if is_shared else rows[0])
        self._raw.set_lights(count, [light for row in rows for light in row])
        self._light_count = count

    def set_light_positions(self, positions: ArrayLike) -> None:
        """Moves those lights to (overlays, lights, 3) positions."""
        self._raw.set_light_positions(self._light_values("positions", positions, (3,)))

    def set_light_directions(self, directions: ArrayLike) -> None:
        """Sets the (overlays, lights, 3) ways that their light travels."""
        self._raw.set_light_directions(self._light_values("directions", directions, (3,)))

    def set_light_intensities(self, intensities: ArrayLike) -> None:
        """Sets their (overlays, lights, 3) intensities."""
        self._raw.set_light_intensities(self._light_values("intensities", intensities, (3,)))

    def set_light_shadows(self, casts: ArrayLike) -> None:
        """Says which of (overlays, lights) cast shadows."""
        self._raw.set_light_shadows(self._light_values("casts", casts, (), "int32"))

    def _part_values(self, name: str, values: ArrayLike, each: Shape, dtype: str = "float32") -> Moments:
        def check(name: str, shape: Shape) -> None:
            self._check_rows(name, check_shape(name, shape, each), "part")

        return self._input(name, values, check, dtype), None, None

    def _light_values(self, name: str, values: ArrayLike, each: Shape, dtype: str = "float32") -> Moments:
        def check(name: str, shape: Shape) -> None:
            batch, wanted = check_shape(name, shape, each), (self.settings.overlays, self._light_count)
            if self._light_count and len(batch) > 1 and batch != wanted:
                raise InputError(f"{name} has the shape {shape}, but must be {wanted + each}")

        return self._input(name, values, check, dtype), None, None
