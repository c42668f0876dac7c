"""Ways to run the default encoder, each a function from pixels to its pooled features."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import safetensors.numpy
import torch

from hilum.runtime import openvino_runner
from hilum.runtime.network import Network
from hilum.runtime.onnx_convert import to_onnx
from hilum.runtime.onnx_runner import OnnxRunner
from hilum.runtime.openvino_graph import VitGraph
from hilum.runtime.openvino_library import ops
from hilum.runtime.openvino_runner import OpenVinoRunner
from hilum.runtime.pooling import blocks_read
from hilum.runtime.torch_runner import TorchRunner

Encode = Callable[..., np.ndarray]
MERGED_PER_BLOCK = 12


def in_torch(network: Network, precision: str) -> TorchRunner:
    runner = TorchRunner(network)
    runner.dtype = getattr(torch, precision)
    return runner


def in_onnx(network: Network, precision: str) -> Encode:
    graph = to_onnx(network).weights
    if precision == "int8":
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        with tempfile.TemporaryDirectory() as folder:
            small, model = Path(folder, "int8.onnx"), onnx.load_from_string(graph)
            del model.graph.value_info[:]
            quantize_dynamic(_folded(model), small, ["MatMul"], per_channel=True)
            graph = small.read_bytes()
    runner = OnnxRunner(graph)
    # One by one, since a batch would share the scales of its activations.
    return lambda pixels: np.concatenate([runner(pixels=image[None]) for image in pixels])


def _folded(model: Any) -> Any:
    """Only a constant is quantised, and the exporter leaves each weight behind a transpose."""
    from onnxscript.optimizer import optimize

    return optimize(model, input_size_limit=10**7, output_size_limit=10**7)


class Int8Graph(VitGraph):
    def _linear(self, tokens: Any, name: str) -> Any:
        weight = self._weights[f"{name}.weight"]
        scale = np.abs(weight).max(axis=1, keepdims=True).clip(1e-12) / 127
        levels = ops.constant((np.round(weight / scale) + 128).astype(np.uint8))
        levels = ops.subtract(ops.convert(levels, np.float32), np.full_like(scale, 128))
        product = ops.matmul(tokens, ops.multiply(levels, scale), False, True)
        return ops.add(product, self._weights[f"{name}.bias"])


def with_int8_weights(network: Network, precision: str) -> Encode:
    with patch.object(openvino_runner, "VitGraph", Int8Graph):
        return OpenVinoRunner(network, precision)


def with_eight_blocks(network: Network, precision: str) -> Encode:
    dropped = tuple(f"body.blocks.{block}." for block in range(8, 12))
    weights = safetensors.numpy.load_file(network.weights)
    kept = {name: array for name, array in weights.items() if not name.startswith(dropped)}
    return OpenVinoRunner(
        network.model_copy(update={"weights": safetensors.numpy.save(kept)}), precision
    )


def with_merged_tokens(network: Network, precision: str) -> Encode:
    """After each block, the most alike of two halves of the patches are averaged."""
    runner = in_torch(network, precision)
    body = runner.module.body

    def levels(pixels: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
        tokens = body._pos_embed(body.patch_embed(pixels))
        homes = torch.arange(tokens.shape[1] - 1).expand(len(tokens), -1)
        read = []
        for number, block in enumerate(body.blocks):
            tokens = block(tokens)
            if number in blocks_read(len(body.blocks), {}):
                normal = body.norm(tokens)
                read.append((normal[:, 0], normal[:, 1:].take_along_dim(homes[..., None], 1)))
            patches, homes = _merged(tokens[:, 1:].float(), homes)
            tokens = torch.cat([tokens[:, :1], patches], 1)
        return read

    runner.module.levels = levels
    return runner


def _merged(patches: torch.Tensor, homes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Fewer tokens, and for each place of the image the token that now stands for it."""
    batch, count, width = patches.shape
    unit = torch.nn.functional.normalize(patches, dim=2)
    likeness, partner = (unit[:, ::2] @ unit[:, 1::2].mT).max(2)
    leaving = likeness.topk(MERGED_PER_BLOCK).indices
    target = torch.arange(count).repeat(batch, 1)
    target.scatter_(1, 2 * leaving, 2 * partner.gather(1, leaving) + 1)
    target = ((target == torch.arange(count)).cumsum(1) - 1).gather(1, target)
    sizes = torch.zeros(batch, count).scatter_add_(1, homes, torch.ones(homes.shape))[..., None]
    sums = torch.zeros(batch, count - MERGED_PER_BLOCK, width + 1)
    sums.scatter_add_(
        1, target[..., None].expand(-1, -1, width + 1), torch.cat([patches * sizes, sizes], 2)
    )
    return sums[..., :-1] / sums[..., -1:], target.gather(1, homes)


def _each(make: Callable[[Network, str], Encode], *precisions: str) -> list[Any]:
    return [(precision, partial(make, precision=precision)) for precision in precisions]


CANDIDATES = {
    f"{name}, {precision}": make
    for name, ways in {
        "PyTorch": _each(in_torch, "float32", "bfloat16"),
        "ONNX Runtime": _each(in_onnx, "float32", "int8"),
        "OpenVINO": _each(OpenVinoRunner, "float32", "bfloat16"),
        "OpenVINO with int8 weights": _each(with_int8_weights, "float32"),
        "OpenVINO with 8 of 12 blocks": _each(with_eight_blocks, "bfloat16"),
        "PyTorch with merged tokens": _each(with_merged_tokens, "bfloat16"),
    }.items()
    for precision, make in ways
}
