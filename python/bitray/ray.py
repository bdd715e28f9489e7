"""Renders a dataset into Parquet shards, in this process or on a Ray cluster. It needs `bitray[ray]`.

A row depends on its own camera and index alone, so the result is the same bits on any number of workers,
on any backend, and after any interruption.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

from ._arrays import ArrayLike
from ._dataset import Job, Prepare, Setup, batch_of
from ._device import Backend
from ._errors import InputError
from ._guard import guarded
from ._scene import Scene
from ._shards import ShardWriter, Task, run_here

__all__ = ["Prepare", "Setup", "render_dataset"]


@guarded
def render_dataset(
    scene: Scene,
    cameras: ArrayLike,
    folder: str | os.PathLike[str],
    *,
    open: ArrayLike | None = None,
    previous: ArrayLike | None = None,
    setup: Setup | None = None,
    prepare: Prepare | None = None,
    shard_size: int = 256,
    workers: int | None = None,
    address: str | None = None,
    backend: Backend = "auto",
    **settings: Any,
) -> list[str]:
    """Renders a row for each camera, skipping the shards that `folder` already has, and returns their names.

    Stored shards are first held to what would be rendered now.

    Args:
        scene: What the cameras see.
        cameras: (N, 12).
        folder: A path or a URI such as `s3://...` that every worker can reach.
        open: The cameras at shutter open, for blur.
        previous: The cameras of each row's previous frame. Without them flow is zero.
        setup: Gets each worker's renderer once, to give it lenses, noise or robots.
        prepare: Gets the renderer and each camera's row index before each shard, to pose or randomise.
            It must set the same things each time, from the indices alone.
        shard_size: The rows in a file, and the cameras in a renderer.
        workers: The number of renderers. By default one for each of a cluster's GPUs or, with none,
            for each node.
        address: A Ray cluster. By default the one that is connected, or in `RAY_ADDRESS`. With none,
            this process renders the rows, and Ray is not started.
        backend: The workers' backend.
        **settings: As for `bitray.Renderer`.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}, but must be 1 or more")
    moments = batch_of(cameras, open, previous)
    job = Job.checked(scene, moments, folder, shard_size, backend, settings, setup, prepare)
    is_connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    if is_connected and address is not None:
        raise InputError("address is given, but Ray is already connected")
    missing = job.begin()
    if job.has_same_pixels():
        address = None if is_connected else address or os.environ.get("RAY_ADDRESS")
        if is_connected or address:
            from ._cluster import connection, run_on_cluster

            with connection(address):
                _complete(job, missing, workers, run_on_cluster)
        else:
            _complete(job, missing, workers, run_here)
    return [job.shard_name(shard) for shard in range(job.shard_count)]


def _complete(
    job: Job,
    missing: list[int],
    workers: int | None,
    run: Callable[[Job, Task, list[int], int | None], list[int]],
) -> None:
    stored = sorted({*range(job.shard_count)} - {*missing})
    if stored and (changed := run(job, ShardWriter.matches, stored, workers)):
        raise InputError(
            f"{job.folder} holds a dataset with other pixels: {job.shard_name(min(changed))} is not what "
            "would be rendered now, so setup, prepare or the scene has changed; choose another folder"
        )
    if missing:
        run(job, ShardWriter.write, missing, workers)
    if unseen := job.begin():
        raise InputError(f"{len(unseen)} shards are not in {job.folder}; every node must share that folder")
    job.clear_drafts()
