"""Pretrained networks from timm and transformers, as frozen feature extractors."""

from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from hilum.runtime.architectures import TIMM_BACKBONE
from hilum.runtime.plain_vit import heads_of
from hilum.runtime.pooling import Level, blocks_read, encoded
from hilum.runtime.stored_module import StoredModule

STAGES = 2
"""How many last stages of a convolutional network are read."""


def _places(feature_map: Tensor) -> Tensor:
    return feature_map.flatten(2).transpose(1, 2)


class ImageBackbone(StoredModule):
    def levels(self, pixels: Tensor) -> list[Level]:
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> Tensor:
        return self.encoded(self.levels(pixels))

    def encoded(self, levels: list[Level]) -> Tensor:
        exact = [(t if t is None else t.float(), places.float()) for t, places in levels]
        return encoded(exact, self.config, torch)

    def example(self) -> dict[str, Tensor]:
        return {"pixels": torch.zeros(2, 3, self.config["size"], self.config["size"])}

    def exported(self) -> nn.Module:
        return _WithLevels(self).eval()


class _WithLevels(nn.Module):
    """So that an export maps its evidence as the original does. An absent token has no width."""

    def __init__(self, backbone: ImageBackbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        levels = self.backbone.levels(pixels)
        pairs = ((maps[:, 0, :0] if token is None else token, maps) for token, maps in levels)
        return self.backbone.encoded(levels), *chain.from_iterable(pairs)


class TimmBackbone(ImageBackbone):
    def __init__(
        self,
        size: int,
        name: str,
        arguments: dict[str, Any],
        body: nn.Module | None = None,
        **pooling: bool,
    ) -> None:
        import timm

        super().__init__(size=size, name=name, arguments=arguments, **pooling)
        headless: dict[str, Any] = {**arguments, "num_classes": 0}
        if heads_of(TIMM_BACKBONE, self.config):
            headless["weight_init"] = "skip"  # It takes longer than loading the stored weights.
        self.body: Any = body or timm.create_model(name, **headless)

    def levels(self, pixels: Tensor) -> list[Level]:
        if self.config["name"].startswith("vgg"):
            # VGG ends in dense layers, and the last hidden one is its customary embedding.
            return [(None, _places(self.body.pre_logits(self.body.forward_features(pixels))))]
        if not getattr(self.body, "num_prefix_tokens", 0):
            maps = self.body.forward_intermediates(pixels, indices=STAGES, intermediates_only=True)
            return [(None, _places(feature_map)) for feature_map in maps]
        outputs = self.body.forward_intermediates(
            pixels,
            indices=blocks_read(len(self.body.blocks), self.config),
            stop_early=True,
            norm=True,
            return_prefix_tokens=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        return [(prefix[:, 0], places) for places, prefix in outputs]


def _transformers_body(settings: dict[str, Any]) -> nn.Module:
    from transformers import AutoConfig, AutoModel

    return AutoModel.from_config(AutoConfig.for_model(**settings), dtype=torch.float32)


class TransformersBackbone(ImageBackbone):
    def __init__(
        self,
        size: int,
        settings: dict[str, Any],
        body: nn.Module | None = None,
        **pooling: bool,
    ) -> None:
        super().__init__(size=size, settings=settings, **pooling)
        self.body: Any = body or _transformers_body(settings)

    def levels(self, pixels: Tensor) -> list[Level]:
        patch = getattr(self.body.config, "patch_size", None)
        options: dict[str, Any] = {"interpolate_pos_encoding": True} if patch else {}
        if patch and self.body.config.model_type == "vit_mae":
            # It sorts the patches by this noise, so a rising one leaves each in its place.
            order = torch.arange((self.config["size"] // patch) ** 2, device=pixels.device)
            options["noise"] = order.float().expand(pixels.shape[0], -1)
        states = self.body(pixel_values=pixels, output_hidden_states=True, **options).hidden_states
        if states[-1].ndim == 4:
            return [(None, _places(state)) for state in states[-STAGES:]]
        levels: list[Level] = []
        for block in blocks_read(len(states) - 1, self.config):
            tokens = nn.functional.layer_norm(states[block + 1], states[block + 1].shape[-1:])
            prefix = max(tokens.shape[1] - (self.config["size"] // (patch or 1)) ** 2, 0)
            levels.append((tokens[:, 0] if prefix else None, tokens[:, prefix:]))
        return levels


class TextBackbone(StoredModule):
    """The sum of the last layer over a window's tokens."""

    def __init__(self, settings: dict[str, Any], body: nn.Module | None = None) -> None:
        super().__init__(settings=settings)
        self.body: Any = body or _transformers_body(settings)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        return (states.float() * mask[:, :, None]).sum(dim=1)

    def example(self) -> dict[str, Tensor]:
        mask = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
        return {"ids": mask.clone(), "mask": mask}

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"ids": (1,), "mask": (1,)}
