"""Image work spread over a Ray cluster. Results come back in order, each of them once."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError

from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features import cluster_work as work
from hilum.features.cluster_work import WorkerConfig, WorkerResult
from hilum.imaging.sampling import Sampling
from hilum.prepare.blanking import Blanking
from hilum.runtime.network import Network

FILES_PER_TASK = 48
DIGESTS_PER_TASK = 512
TASKS_PER_WORKER = 16
"""In one round. More would hold more features in memory, and fewer leave workers waiting."""
MAX_ROUND_FILES = 16_384
WORKERS_PER_GPU = 4


class Cluster:
    """For use within `ray_session`. Ray runs a lost task again on another worker."""

    def __init__(self) -> None:
        self._config = WorkerConfig.of_driver()
        resources = ray.cluster_resources()
        self._cores, self._gpus = int(resources.get("CPU", 1)), int(resources.get("GPU", 0))
        self._encoders: dict[object, Any] = {}

    @property
    def files_per_round(self) -> int:
        """How many files to submit to the cluster at once."""
        return min(self._cores * TASKS_PER_WORKER * FILES_PER_TASK, MAX_ROUND_FILES)

    def digests(self, files: Sequence[Path]) -> Iterator[WorkerResult]:
        return self._map(work.digests, files, DIGESTS_PER_TASK)

    def pictures(
        self, files: Sequence[Path], size: int, sampling: Sampling
    ) -> Iterator[WorkerResult]:
        return self._map(partial(work.pictures, size, sampling), files, FILES_PER_TASK)

    def embeddings(
        self,
        images: Sequence[Path | bytes],
        encoder: ImageEncoder,
        blanking: Blanking,
        sampling: Sampling,
    ) -> Iterator[WorkerResult]:
        """Bytes are a packed picture, which saves decoding its file again."""
        if encoder.identity not in self._encoders:
            self._encoders[encoder.identity] = ray.put(_self_contained(encoder))
        encode = partial(work.embeddings, self._encoders[encoder.identity], blanking, sampling)
        resources = self._gpu_resources() if encoder.network.path[1] == "cuda" else {}
        return self._map(encode, images, FILES_PER_TASK, **resources)

    def _gpu_resources(self) -> dict[str, float]:
        if not self._gpus:
            raise HilumError("The Ray cluster has no GPU. Give it one, or set HILUM_DEVICE=cpu.")
        cores = max(self._cores // (self._gpus * WORKERS_PER_GPU), 1)
        # Ray would end a GPU worker after each task, and the next would load PyTorch again.
        return {"num_gpus": 1 / WORKERS_PER_GPU, "num_cpus": cores, "max_calls": 0}

    def _map(
        self, job: work.Job, images: Sequence[Path | bytes], max_per_task: int, **resources: Any
    ) -> Iterator[WorkerResult]:
        if not images:
            return
        step = min(max_per_task, math.ceil(len(images) / self._cores))
        tasks = [work.as_task(images[at : at + step]) for at in range(0, len(images), step)]
        dataset = ray.data.from_arrow(tasks)
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        run = partial(work.run, self._config, job)
        results = dataset.map_batches(run, batch_size=step, batch_format="pyarrow", **resources)
        try:
            for bundle in results.iter_batches(batch_size=None, batch_format="pyarrow"):
                assert isinstance(bundle, pa.Table)
                yield from (WorkerResult(**row) for row in bundle.to_pylist())
        except RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise HilumError(
                f"The Ray cluster failed: {cause} Finished images are in the cache, so running "
                "the command again goes on from there."
            ) from error


def _self_contained(encoder: ImageEncoder) -> ImageEncoder:
    """With its weights inside, and no runner: the workers need not see this machine's files."""
    fields = {name: getattr(encoder.network, name) for name in Network.model_fields}
    if isinstance(fields["weights"], Path):
        fields["weights"] = fields["weights"].read_bytes()
    return encoder.model_copy(update={"network": Network(**fields)})
