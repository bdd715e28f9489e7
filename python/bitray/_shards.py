"""Rendering a dataset's shards, and holding stored ones to what would be rendered now."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet

from ._aspect import fitted
from ._dataset import Job
from ._device import Options
from ._errors import InputError
from ._guard import callback
from ._renderer import Renderer

#: The key, in a shard's metadata, of the fingerprint of the world that it shows.
_FINGERPRINT = b"bitray.fingerprint"


class ShardWriter:
    """One renderer, which writes or checks whichever shards it is given."""

    def __init__(self, job: Job) -> None:
        self._job, settings = job, job.settings
        options = Options(job.backend, threads=job.threads)
        self._renderer = Renderer(job.scene, cameras=job.shard_size, backend=options, **job.keywords)
        self._moments = {
            name: fitted(rows, settings.width, settings.height) for name, rows in job.moments.items()
        }
        self._has_compared = False
        if job.setup:
            callback(job.setup)(self._renderer)

    def write(self, shard: int) -> bool:
        """Renders and stores a shard. It returns True, as every `Task` does that goes well."""
        rows = self._prepare(shard)
        metadata = {_FINGERPRINT: self._fingerprint()}
        table = self._render(rows).replace_schema_metadata(metadata)
        with self._job.create(self._job.shard_name(shard)) as file:
            pyarrow.parquet.write_table(table, file, compression="zstd")
        return True

    def matches(self, shard: int) -> bool:
        """Whether a stored shard is what would be rendered now.

        The first one is rendered again and compared bit for bit, and so is any of another fingerprint.
        """
        rows = self._prepare(shard)
        with self._job.files.open_input_file(f"{self._job.folder}/{self._job.shard_name(shard)}") as source:
            stored = pyarrow.parquet.ParquetFile(source)
            fingerprint = (stored.schema_arrow.metadata or {}).get(_FINGERPRINT)
            if self._has_compared and fingerprint == self._fingerprint():
                return True
            self._has_compared = True
            return bool(stored.read().equals(self._render(rows)))

    def _prepare(self, shard: int) -> npt.NDArray[np.int64]:
        """Sets a shard's world, and returns its rows' indices."""
        job, renderer = self._job, self._renderer
        first, total = shard * job.shard_size, len(job.moments["cameras"])
        # The last shard is padded with its last row, so that the batch keeps its size.
        rows = np.minimum(first + np.arange(job.shard_size), total - 1)
        renderer.reset()
        renderer.set_cameras(**{name: cameras[rows] for name, cameras in self._moments.items()})
        renderer.set_streams(rows)
        renderer.frame_number = 0
        if job.prepare:
            callback(job.prepare)(renderer, rows)
        return np.arange(first, min(first + job.shard_size, total))

    def _fingerprint(self) -> bytes:
        return f"{self._renderer._raw.fingerprint():016x}".encode()

    def _render(self, rows: npt.NDArray[np.int64]) -> pa.Table:
        outputs = {name: tensor.numpy() for name, tensor in self._renderer.render().items()}
        if short := [name for name, array in outputs.items() if len(array) != self._job.shard_size]:
            raise InputError(f"every row of a dataset needs every output, but some lack {short}")
        arrays = {"camera": np.asarray(self._moments["cameras"][rows]), **outputs}
        return pa.table(
            {"index": rows, **{name: _tensors(array[: len(rows)]) for name, array in arrays.items()}}
        )


#: `ShardWriter.write` or `ShardWriter.matches`.
Task: TypeAlias = Callable[[ShardWriter, int], bool]


def run_here(job: Job, task: Task, shards: Sequence[int], workers: int | None) -> list[int]:
    """Runs a task on shards here, with a thread for each renderer. Returns those that failed it."""
    waiting = iter(shards)

    def work() -> list[int]:
        try:
            writer = ShardWriter(job)
            return next(([shard] for shard in waiting if not task(writer, shard)), [])
        finally:
            # A worker that fails leaves nothing for the others to start.
            deque(waiting, maxlen=0)

    others = min(workers or 1, len(shards)) - 1
    with ThreadPoolExecutor(max(others, 1)) as pool:
        futures = [pool.submit(work) for _ in range(others)]
        return work() + [shard for future in futures for shard in future.result()]


def _tensors(array: npt.NDArray[Any]) -> pa.Array:
    rows = pa.FixedSizeListArray.from_arrays(array.ravel(), array[0].size)
    return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(rows.type.value_type, array.shape[1:]), rows)
