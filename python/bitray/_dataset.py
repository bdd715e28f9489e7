"""A dataset's folder and its manifest."""

import contextlib
import hashlib
import inspect
import json
import math
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow.fs
import pyarrow.parquet

from ._arrays import ArrayLike, Floats
from ._aspect import FixedCameras, as_rows
from ._device import Backend
from ._errors import InputError
from ._load import with_environment
from ._native import PIXEL_VERSION, unused_settings
from ._renderer import Renderer
from ._scene import Scene
from ._settings import Settings
from .cameras import is_valid

Setup: TypeAlias = Callable[[Renderer], None]
Prepare: TypeAlias = Callable[[Renderer, npt.NDArray[np.int64]], None]

#: Readers of Parquet folders skip names that start with an underscore.
_MANIFEST = "_bitray.json"
#: It rises when a column, a key or the files' names change.
_FORMAT_VERSION = 1
#: Fields that a scene's digest leaves to the fingerprints, so that it is the same in every release.
_UNDIGESTED = {"casts_shadows", "double_sided", "phong", "shape"}


def batch_of(cameras: ArrayLike, open: ArrayLike | None, previous: ArrayLike | None) -> dict[str, Floats]:
    """The cameras that are given, checked, by their names in `Renderer.set_cameras`."""
    given = {"cameras": cameras, "open": open, "previous": previous}
    moments = {name: as_rows(name, value) for name, value in given.items() if value is not None}
    for name, rows in moments.items():
        if not 0 < len(rows) == len(moments["cameras"]):
            raise InputError(f"{name} has {len(rows)} rows, but must have one for each of at least 1 camera")
        if not (valid := is_valid(rows)).all():
            raise InputError(f"{name} is not valid in row {valid.argmin()}")
    return moments


@dataclass(frozen=True, eq=False)
class Job:
    scene: Scene
    moments: dict[str, Floats]
    files: pyarrow.fs.FileSystem
    folder: str
    shard_size: int
    backend: Backend
    #: The renderers' keywords, and what they come to.
    keywords: dict[str, Any]
    settings: Settings
    setup: Setup | None
    prepare: Prepare | None
    threads: int | None = None

    @staticmethod
    def checked(
        scene: Scene,
        moments: dict[str, Floats],
        folder: str | os.PathLike[str],
        shard_size: int,
        backend: Backend,
        keywords: dict[str, Any],
        setup: Setup | None,
        prepare: Prepare | None,
    ) -> "Job":
        """What can fail without rendering fails here."""
        if shard_size < 1:
            raise InputError(f"shard_size is {shard_size}, but must be 1 or more")
        # Workers get the panorama with the scene, so they need not reach its file.
        keywords = dict(keywords)
        if (environment := keywords.pop("environment", None)) is not None:
            scene = with_environment(scene, environment)
        scene.validate()
        if keywords.get("output_format") is not None:
            raise InputError("a dataset holds its outputs in the default format; leave out output_format")
        trial = Renderer(Scene(), backend="cpu", **keywords)
        if trial.settings.temporal:
            raise InputError("a dataset's rows have no history, which temporal and the realtime preset need")
        keywords["outputs"] = trial.settings.outputs
        path = os.fspath(folder)
        files, path = (
            pyarrow.fs.FileSystem.from_uri(path)
            if "://" in path
            else (pyarrow.fs.LocalFileSystem(), os.path.abspath(path))
        )
        # A saved dataset's cameras are compared with its manifest instead. They may have an unused `open`.
        if files.get_file_info(f"{path}/{_MANIFEST}").type == pyarrow.fs.FileType.NotFound:
            trial.set_cameras(
                **{name: np.asarray(rows[:1]).view(FixedCameras) for name, rows in moments.items()}
            )
        size = min(shard_size, len(moments["cameras"]))
        return Job(scene, moments, files, path, size, backend, keywords, trial.settings, setup, prepare)

    @property
    def shard_count(self) -> int:
        return math.ceil(len(self.moments["cameras"]) / self.shard_size)

    def shard_name(self, shard: int) -> str:
        return f"part-{shard:08}.parquet"

    def begin(self) -> list[int]:
        """Claims the folder, or checks that it holds this same dataset, and returns the missing shards."""
        self.files.create_dir(self.folder)
        names = {entry.base_name for entry in self.files.get_file_info(pyarrow.fs.FileSelector(self.folder))}
        missing = [shard for shard in range(self.shard_count) if self.shard_name(shard) not in names]
        if _MANIFEST in names:
            self._check(self._saved_manifest(), missing)
        elif any(not name.startswith(".") for name in names):
            raise InputError(f"{self.folder} holds files that are no dataset of bitray's; choose another")
        else:
            with self.create(_MANIFEST) as file:
                file.write(json.dumps(self._manifest(), indent=2).encode())
        return missing

    def has_same_pixels(self) -> bool:
        """Whether the stored rows are of this release's pixel version, and so can be rendered again."""
        return bool(self._saved_manifest().get("pixel_version") == PIXEL_VERSION)

    def clear_drafts(self) -> None:
        """Removes what killed workers left."""
        for entry in self.files.get_file_info(pyarrow.fs.FileSelector(self.folder)):
            if re.fullmatch(rf"\.(part-\d+\.parquet|{_MANIFEST})\.[0-9a-f]{{32}}", entry.base_name):
                self.files.delete_file(entry.path)

    def _check(self, found: dict[str, Any], missing: list[int]) -> None:
        manifest = self._manifest()
        version = found.get("pixel_version")
        # A whole dataset of another pixel version is as good as it was.
        manifest["pixel_version"] = version
        if isinstance(saved := found.get("settings"), dict):
            # It may hold a setting that had no effect, or an earlier default.
            defaults = (
                {"fidelity"} if version != PIXEL_VERSION and not self.keywords.get("fidelity") else set()
            )
            ignored = manifest["settings"].keys() & {*unused_settings(self.settings), *defaults}
            saved.update({name: manifest["settings"][name] for name in ignored})
        if changed := [key for key, value in manifest.items() if found.get(key) != value]:
            raise InputError(f"{self.folder} holds a dataset with other {', '.join(changed)}; choose another")
        if missing and version != PIXEL_VERSION:
            raise InputError(
                f"{self.folder} lacks {len(missing)} shards, but has pixel version {version}, to which this "
                "release cannot add; finish it with the release that began it, or choose another folder"
            )

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Any]:
        """A file that appears whole or not at all."""
        draft = f"{self.folder}/.{name}.{uuid.uuid4().hex}"
        try:
            with self.files.open_output_stream(draft, compression=None) as file:
                yield file
            self.files.move(draft, f"{self.folder}/{name}")
        except BaseException:
            # Ray tries again, and each draft would keep a full disk full.
            with contextlib.suppress(OSError):
                self.files.delete_file(draft)
            raise

    def _saved_manifest(self) -> dict[str, Any]:
        path = f"{self.folder}/{_MANIFEST}"
        with self.files.open_input_stream(path) as file, contextlib.suppress(ValueError):
            if isinstance(found := json.loads(file.read()), dict):
                return found
        raise InputError(f"{path} is damaged; choose another folder")

    def _manifest(self) -> dict[str, Any]:
        # JSON has no infinity, and no bit depends on the batch or the budget.
        settings = {**asdict(self.settings), "far": str(self.settings.far), "clamp": str(self.settings.clamp)}
        del settings["cameras"], settings["memory_budget"]
        if not self.settings.two_sided:
            del settings["two_sided"]
        return {
            "format_version": _FORMAT_VERSION,
            "pixel_version": PIXEL_VERSION,
            "shard_size": self.shard_size,
            "settings": json.loads(json.dumps(settings)),
            "seed": int(self.keywords.get("seed", 0)),
            "scene": _digest(self.scene, {}),
            "cameras": _digest(self.moments, {}),
            "functions": _digest([_source(self.setup), _source(self.prepare)], {}),
        }


def _source(function: Callable[..., None] | None) -> str:
    try:
        return inspect.getsource(function) if function else ""
    except (OSError, TypeError):
        return getattr(function, "__qualname__", type(function).__qualname__)


def _digest(value: Any, known: dict[int, tuple[Any, str]]) -> str:
    """A hash of plain data that, unlike a pickle's, is the same in every process."""
    if id(value) in known:
        return known[id(value)][1]
    if is_dataclass(value):
        content = _digest(
            [getattr(value, field.name) for field in fields(value) if field.name not in _UNDIGESTED], known
        ).encode()
    elif isinstance(value, Mapping):
        content = _digest(sorted(value.items()), known).encode()
    elif isinstance(value, list | tuple):
        content = ",".join(_digest(item, known) for item in value).encode()
    elif hasattr(value, "__array__"):
        array = np.asarray(value)
        content = f"{array.dtype}{array.shape}".encode() + array.tobytes()
    else:
        content = repr(value).encode()
    known[id(value)] = value, hashlib.sha256(content).hexdigest()
    return known[id(value)][1]
