"""Renders a dataset into Parquet shards with Ray Data. It needs the extra `bitray[ray]`.

A row depends on its own camera and index alone, so the result is the same bits on any number of workers,
on any backend, and after any interruption.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import ray
import ray.data

from ._arrays import ArrayLike
from ._dataset import Job, Prepare, Setup, ShardWriter, batch_of
from ._device import Backend
from ._errors import InputError
from ._scene import Scene

__all__ = ["Prepare", "Setup", "local_ray", "render_dataset"]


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
        workers: The number of renderers. By default one for each GPU or, with none, for each node.
        address: A Ray cluster. By default the one that is connected, or else a `local_ray`.
        backend: The workers' backend.
        **settings: As for `bitray.Renderer`.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}, but must be 1 or more")
    moments = batch_of(cameras, open, previous)
    job = Job.checked(scene, moments, folder, shard_size, backend, settings, setup, prepare)
    if missing := job.begin():
        with _connection(address):
            _render(job, missing, workers)
        if unseen := job.begin():
            raise InputError(f"{len(unseen)} shards are not in {folder}; every node must share that folder")
    return [job.shard_name(shard) for shard in range(job.shard_count)]


@contextlib.contextmanager
def local_ray(**options: Any) -> Iterator[None]:
    """A Ray of this process's own, on loopback, that contacts no other host. `options` go to `ray.init`."""
    if ray.is_initialized():
        raise InputError("Ray is already connected")
    private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        mock.patch.dict(os.environ, private),
        # Ray has read that variable already.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no statistics, this server asks cloud providers' metadata services.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        try:
            ray.init(address="local", include_dashboard=False, **options)
            yield
        finally:
            ray.shutdown()


@contextlib.contextmanager
def _connection(address: str | None) -> Iterator[None]:
    if ray.is_initialized() and address is not None:
        raise InputError("address is given, but Ray is already connected")
    if ray.is_initialized():
        yield
    else:
        with local_ray() if address is None else ray.init(address):
            yield


class _Worker:
    def __init__(self, job: Any) -> None:
        self._job = job
        self._write: Callable[[int], None] | None = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        # An error in the constructor would reach the caller only as an actor's death.
        self._write = self._write or ShardWriter(ray.get(self._job))
        for shard in batch["item"]:
            self._write(int(shard))
        return batch


def _render(job: Job, shards: list[int], workers: int | None) -> None:
    resources = ray.cluster_resources()
    gpus = 0 if job.backend in ("cpu", "oracle") else int(resources.get("GPU", 0))
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cores = [count for count in cores if count] or [1]
    workers = min(workers or gpus or len(cores), gpus or sum(cores), len(shards))
    each = 1 if gpus else max(min(cores) // int(np.ceil(workers / len(cores))), 1)
    if not gpus and job.backend in ("auto", "cpu"):
        job = replace(job, backend="cpu", threads=each)
    ray.data.from_items(shards, override_num_blocks=len(shards)).map_batches(
        _Worker,
        batch_size=1,
        fn_constructor_args=[ray.put(job)],
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=each,
        num_gpus=min(gpus, 1),
        max_restarts=3,
    ).materialize()
