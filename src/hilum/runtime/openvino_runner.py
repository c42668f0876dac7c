"""Plain vision transformers in OpenVINO, on the CPU."""

import threading
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from hilum.machine import allowed_cores
from hilum.runtime.openvino_graph import VitGraph
from hilum.runtime.openvino_library import openvino
from hilum.runtime.plain_vit import heads_of
from hilum.runtime.pooling import Level, encoded
from hilum.runtime.spec import NetworkSpec

_PRECISIONS = {"float32": "f32", "bfloat16": "bf16", "float16": "f16"}
MAX_STREAMS = 16


class OpenVinoRunner:
    """Each image runs by itself, so its features never depend on its batch."""

    def __init__(self, network: NetworkSpec, precision: str) -> None:
        config, stored = network.config, network.weights
        load = safetensors.numpy.load_file if isinstance(stored, Path) else safetensors.numpy.load
        heads = heads_of(network.architecture, config)
        assert heads, "only a plain vision transformer is sent here"
        self._graph = VitGraph(load(stored), config, heads)  # type: ignore[arg-type]
        self._config = config
        self._precision = _PRECISIONS[precision]
        self._queues: dict[int, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, **arrays: np.ndarray) -> np.ndarray:
        rows = self._each(arrays["pixels"], lambda levels: encoded(levels, self._config, np))
        return np.concatenate(rows)

    def levels(self, image: np.ndarray) -> list[Level]:
        return self._each(image[None], deepcopy)[0]

    def _each(self, pixels: np.ndarray, keep: Callable[[list[Level]], Any]) -> list[Any]:
        """The levels are views of buffers that the next image overwrites."""
        kept: list[Any] = [None] * len(pixels)

        def finish(request: Any, index: int) -> None:
            outputs = (tensor.data for tensor in request.output_tensors)
            kept[index] = keep([(each[:, 0], each[:, -self._graph.places :]) for each in outputs])

        with self._lock:
            # One image is fastest on all cores together, and a batch with one core per image.
            queue = self._queue(1 if len(pixels) == 1 else min(allowed_cores(), MAX_STREAMS))
            queue.set_callback(finish)
            for index, image in enumerate(pixels):
                queue.start_async(image[None], index)
            queue.wait_all()
        return kept

    def _queue(self, streams: int) -> Any:
        if streams not in self._queues:
            settings = {
                "INFERENCE_PRECISION_HINT": self._precision,
                "INFERENCE_NUM_THREADS": allowed_cores(),
                "NUM_STREAMS": streams,
                "ENABLE_HYPER_THREADING": True,
                # The same cores decode the next images, and other processes may share them.
                "ENABLE_CPU_PINNING": False,
            }
            compiled = openvino.Core().compile_model(self._graph.model, "CPU", settings)
            self._queues[streams] = openvino.AsyncInferQueue(compiled, streams + 1)
        return self._queues[streams]
