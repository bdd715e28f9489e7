"""Running a dataset's shards on a Ray cluster."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np
import ray
import ray.data

from ._dataset import Job
from ._shards import ShardWriter, Task


def connection(address: str | None) -> contextlib.AbstractContextManager[Any]:
    """To the cluster at an address, or else the one that is connected."""
    return contextlib.nullcontext() if address is None else ray.init(address)


class _Worker:
    def __init__(self, job: Any, task: Task) -> None:
        self._job, self._task = job, task
        self._writer: ShardWriter | None = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        # An error in the constructor would reach the caller only as an actor's death.
        self._writer = self._writer or ShardWriter(ray.get(self._job))
        return {
            **batch,
            "passed": np.array([self._task(self._writer, int(shard)) for shard in batch["item"]]),
        }


def run_on_cluster(job: Job, task: Task, shards: list[int], workers: int | None) -> list[int]:
    """Runs a task on shards, and returns those that failed it."""
    resources = ray.cluster_resources()
    gpus = 0 if job.backend in ("cpu", "oracle") else int(resources.get("GPU", 0))
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cores = [count for count in cores if count] or [1]
    workers = min(workers or gpus or len(cores), gpus or sum(cores), len(shards))
    each = 1 if gpus else max(min(cores) // int(np.ceil(workers / len(cores))), 1)
    if not gpus and job.backend in ("auto", "cpu"):
        job = replace(job, backend="cpu", threads=each)
    results = ray.data.from_items(shards, override_num_blocks=len(shards)).map_batches(
        _Worker,
        batch_size=1,
        fn_constructor_args=[ray.put(job), task],
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=each,
        num_gpus=min(gpus, 1),
        max_restarts=3,
    )
    return [int(row["item"]) for row in results.take_all() if not row["passed"]]
