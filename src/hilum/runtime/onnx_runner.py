"""Stored networks in ONNX Runtime, on the CPU."""

import os
from pathlib import Path

import numpy as np

from hilum.errors import HilumError
from hilum.machine import allowed_cores
from hilum.runtime.pooling import Level

# Its official builds send telemetry, unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_ONLY_FATAL = 4


class OnnxRunner:
    def __init__(self, graph: Path | bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = allowed_cores()
        options.log_severity_level = _ONLY_FATAL
        # A plan is kept for every shape seen, and notes and batches come in endless shapes.
        options.enable_mem_pattern = False
        # Idle threads would spin on cores that decode the next images, or run other programs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no common base class.
            raise HilumError(
                f"ONNX Runtime {onnxruntime.__version__} cannot open an exported network: {error} "
                "Upgrade onnxruntime, or export the model again."
            ) from error
        self._arguments = [argument.name for argument in self._session.get_inputs()]
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, **arrays: np.ndarray) -> np.ndarray:
        """An argument that the network never reads is not in its graph."""
        given = {name: arrays[name] for name in self._arguments}
        return self._session.run(self._outputs[:1], given)[0]

    def levels(self, image: np.ndarray) -> list[Level]:
        _, *parts = self._session.run(None, {"pixels": image[None]})
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return [(token if token.size else None, places) for token, places in pairs]
