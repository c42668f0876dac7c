"""A PyTorch network as an ONNX graph without the paths of the machine that made it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from google.protobuf.message import Message

from hilum.errors import HilumError
from hilum.runtime import onnx_runner  # noqa: F401 - turns telemetry off before the exporter loads
from hilum.runtime.architectures import ONNX
from hilum.runtime.network import Network
from hilum.runtime.stored_module import StoredModule
from hilum.runtime.torch_runner import build_module

OPSET = 20
MAX_BYTES = 2_000_000_000
"""One ONNX file is one Protocol Buffers message, which ends at 2 GiB."""
_METADATA_FIELDS = ("doc_string", "metadata_props")


def to_onnx(network: Network) -> Network:
    module, name = build_module(network), network.architecture
    assert isinstance(module, StoredModule)
    if (size := sum(value.nbytes for value in module.state_dict().values())) > MAX_BYTES:
        raise HilumError(
            f"{name} has {size:,} bytes of weights, and an export holds {MAX_BYTES:,} a network. "
            "Train with a smaller encoder."
        )
    try:
        with _quiet():
            graph = _traced(module)
    except Exception as error:  # The exporter's stages have no common error class.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise HilumError(
            f"Nothing was exported, because PyTorch cannot write {name} as ONNX: {cause} "
            "Serve the original, or train with another encoder."
        ) from error
    _strip_metadata(graph)
    return Network(architecture=ONNX, config=network.config, weights=graph.SerializeToString())


def _traced(module: StoredModule) -> Message:
    # Two arguments that share a tensor would be taken for one.
    example = {name: tensor.clone() for name, tensor in module.example().items()}
    free = module.free_axes()
    shapes = {
        name: dict.fromkeys((0, *free.get(name, ())), torch.export.Dim.DYNAMIC) for name in example
    }
    # ONNX Runtime optimises a graph as it opens it, far sooner than the exporter would.
    program = torch.onnx.export(
        module.exported(),
        kwargs=example,
        dynamic_shapes=shapes,
        dynamo=True,
        opset_version=OPSET,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def _strip_metadata(message: Message) -> None:
    """The exporter records a stack trace on every node, with this machine's paths."""
    for field, value in message.ListFields():
        if field.name in _METADATA_FIELDS:
            message.ClearField(field.name)
        elif field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                _strip_metadata(inner)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's warnings are meant for developers, not for users."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
