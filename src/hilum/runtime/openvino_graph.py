"""A plain vision transformer as an OpenVINO graph, straight from timm's weights.

Tracing the PyTorch module would take longer than encoding a few hundred images.
"""

from typing import Any

import numpy as np

from hilum.runtime.openvino_library import openvino, ops
from hilum.runtime.pooling import blocks_read

EPSILON = 1e-6

Node = Any


class VitGraph:
    """From one image [1, 3, size, size] to the normalised tokens of each block that is read."""

    def __init__(self, weights: dict[str, np.ndarray], config: dict[str, Any], heads: int) -> None:
        size = config["size"]
        self._weights = {name.removeprefix("body."): array for name, array in weights.items()}
        self._heads = heads
        self.places = (size // self._weights["patch_embed.proj.weight"].shape[-1]) ** 2
        pixels = ops.parameter([1, 3, size, size], np.float32)
        tokens = self._tokens(pixels)
        blocks = sum(name.endswith("attn.qkv.weight") for name in self._weights)
        outputs, read = [], blocks_read(blocks, config)
        for block in range(read[-1] + 1):
            tokens = self._block(tokens, f"blocks.{block}")
            if block in read:
                outputs.append(self._normalised(tokens, "norm"))
        self.model = openvino.Model(outputs, [pixels])

    def _tokens(self, pixels: Node) -> Node:
        kernel = self._weights["patch_embed.proj.weight"]
        width, _, *patch = kernel.shape
        patches = ops.convolution(pixels, kernel, patch, [0, 0], [0, 0], [1, 1])
        patches = ops.transpose(ops.reshape(patches, [1, width, -1], False), [0, 2, 1])
        prefix = np.hstack(
            [self._weights[n] for n in ("cls_token", "reg_token") if n in self._weights]
        )
        patches = ops.add(patches, self._weights["patch_embed.proj.bias"])
        # With registers, only the patches have positions.
        positions = self._weights["pos_embed"]
        unplaced = prefix.shape[1] + self.places - positions.shape[1]
        positions = np.pad(positions, [(0, 0), (unplaced, 0), (0, 0)])
        return ops.add(ops.concat([ops.constant(prefix), patches], 1), positions)

    def _block(self, tokens: Node, name: str) -> Node:
        attended = self._attention(self._normalised(tokens, f"{name}.norm1"), f"{name}.attn")
        tokens = ops.add(tokens, self._scaled(attended, f"{name}.ls1"))
        hidden = self._linear(self._normalised(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
        mixed = self._linear(ops.gelu(hidden, "erf"), f"{name}.mlp.fc2")
        return ops.add(tokens, self._scaled(mixed, f"{name}.ls2"))

    def _attention(self, tokens: Node, name: str) -> Node:
        _, count, width = tokens.shape
        queries, keys, values = (
            ops.reshape(part, [1, count, self._heads, -1], False)
            for part in ops.split(self._linear(tokens, f"{name}.qkv"), 2, 3).outputs()
        )
        by_head = [0, 2, 1, 3]
        scores = ops.matmul(
            ops.transpose(queries, by_head), ops.transpose(keys, [0, 2, 3, 1]), False, False
        )
        scale = np.float32((width / self._heads) ** -0.5)
        attention = ops.softmax(ops.multiply(scores, scale), 3)
        mixed = ops.matmul(attention, ops.transpose(values, by_head), False, False)
        joined = ops.reshape(ops.transpose(mixed, by_head), [1, count, width], False)
        return self._linear(joined, f"{name}.proj")

    def _linear(self, tokens: Node, name: str) -> Node:
        weight = ops.constant(self._weights[f"{name}.weight"], shared_memory=True)
        return ops.add(ops.matmul(tokens, weight, False, True), self._weights[f"{name}.bias"])

    def _normalised(self, tokens: Node, name: str) -> Node:
        standard = ops.mvn(tokens, [2], True, EPSILON, "inside_sqrt")
        scaled = ops.multiply(standard, self._weights[f"{name}.weight"])
        return ops.add(scaled, self._weights[f"{name}.bias"])

    def _scaled(self, tokens: Node, name: str) -> Node:
        scale = self._weights.get(f"{name}.gamma")
        return tokens if scale is None else ops.multiply(tokens, scale)
