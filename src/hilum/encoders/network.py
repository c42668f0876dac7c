"""A stored network: arrays in, one array out. PyTorch is imported only when it runs."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from hilum.errors import HilumError
from hilum.parts import Blob, Part

ONNX = "onnx"
"""The architecture of an exported network, whose `weights` are a whole ONNX graph."""


class Runner(Protocol):
    def __call__(self, **arrays: np.ndarray) -> np.ndarray: ...


class Network(Part):
    """`architecture` names a subclass of `torch_runner.StoredModule`, built as `cls(**config)`."""

    architecture: str
    config: dict[str, Any]
    weights: Blob
    reduced_precision: bool = False
    """Whether it may run in 16 bits where the device is faster so."""

    @cached_property
    def runner(self) -> Runner:
        if self.architecture == ONNX:
            from hilum.encoders.onnx_runner import OnnxRunner

            return OnnxRunner(self.weights)
        try:
            from hilum.encoders.torch_runner import TorchRunner
        except ModuleNotFoundError as error:
            raise HilumError(
                f"This model needs {error.name}, which is not installed. Use a folder that "
                "`hilum export` wrote, or install hilum in full."
            ) from error

        return TorchRunner(self)

    @property
    def path(self) -> tuple[str, ...]:
        """The back end, device and precision that would run it here; part of cache keys."""
        if self.architecture == ONNX:
            return ONNX, "cpu", "float32"
        from hilum.encoders.device import device_and_precision

        device, precision = device_and_precision()
        return "torch", device, precision if self.reduced_precision else "float32"

    def __call__(self, **arrays: np.ndarray) -> np.ndarray:
        return self.runner(**arrays)
