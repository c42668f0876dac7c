"""A stored network: arrays in, one array out. A back end is imported only when it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Protocol

import numpy as np

from hilum.errors import HilumError
from hilum.runtime.architectures import ONNX
from hilum.runtime.device import OPENVINO, TORCH, cpu_back_end, device_and_precision
from hilum.runtime.plain_vit import heads_of
from hilum.runtime.pooling import Level
from hilum.runtime.spec import NetworkSpec


class Runner(Protocol):
    def __call__(self, **arrays: np.ndarray) -> np.ndarray: ...

    def levels(self, image: np.ndarray) -> list[Level]:
        """What an image encoder pools, for one image. An export of format 3 or earlier has none."""


class Network(NetworkSpec):
    """Chooses the back end. The runners know only the `NetworkSpec`."""

    @cached_property
    def runner(self) -> Runner:
        back_end, _, precision = self.path
        if back_end == ONNX:
            from hilum.runtime.onnx_runner import OnnxRunner

            return OnnxRunner(self.weights)
        if back_end == OPENVINO:
            with _installed():
                from hilum.runtime.openvino_runner import OpenVinoRunner

            return OpenVinoRunner(self, precision)
        with _installed():
            from hilum.runtime.torch_runner import TorchRunner

        return TorchRunner(self)

    @property
    def path(self) -> tuple[str, ...]:
        """The back end, device and precision that would run it here; part of cache keys."""
        if self.architecture == ONNX:
            return ONNX, "cpu", "float32"
        device, precision = device_and_precision()
        if not self.reduced_precision:
            return TORCH, device, "float32"
        either = device == "cpu" and heads_of(self.architecture, self.config)
        return cpu_back_end() if either else TORCH, device, precision

    def __call__(self, **arrays: np.ndarray) -> np.ndarray:
        return self.runner(**arrays)


@contextmanager
def _installed() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise HilumError(
            f"This model needs {error.name}, which is not installed. Use a folder that "
            "`hilum export` wrote, or install hilum in full."
        ) from error
