"""The default encoders, converted without PyTorch and timm, which take longer to import than a few
hundred images take to encode. A test holds the result to that of `convert`.
"""

import math

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download
from PIL import Image

from hilum.encoders.image import Grid, ImageEncoder
from hilum.encoders.revision import identified
from hilum.runtime.architectures import TIMM_BACKBONE
from hilum.runtime.network import Network
from hilum.runtime.pooling import blocks_read, pooled

ARCHITECTURES = {
    f"timm/{architecture}.lvd142m": architecture
    for architecture in ("vit_small_patch14_dinov2", "vit_base_patch14_dinov2")
}
PATCH, BLOCKS = 14, 12


def convert_dinov2(
    name: str, size: int, regional: bool, zoned: bool, shallow: bool, patches: bool
) -> ImageEncoder:
    weights = safetensors.numpy.load_file(hf_hub_download(name, "model.safetensors"))
    grid = Grid(side=size // PATCH, width=weights["cls_token"].shape[-1])
    weights["pos_embed"] = _resampled(weights["pos_embed"], grid.side)
    config = {"size": size, "name": ARCHITECTURES[name], "arguments": {"img_size": size}}
    config |= {"regional": regional, "zoned": zoned}
    config |= {flag: True for flag, on in {"shallow": shallow, "patches": patches}.items() if on}
    network = Network(
        architecture=TIMM_BACKBONE,
        config=config,
        weights=safetensors.numpy.save({f"body.{key}": value for key, value in weights.items()}),
        reduced_precision=True,
    )
    level = np.zeros((1, grid.width)), np.zeros((1, *grid.shape))
    return ImageEncoder(
        **identified(name, network),
        licence="apache-2.0",
        size=size,
        mean=(0.485, 0.456, 0.406),
        deviation=(0.229, 0.224, 0.225),
        width=pooled([level] * len(blocks_read(BLOCKS, config)), config, np).shape[1],
        grid=grid if patches else None,
    )


def _resampled(positions: np.ndarray, side: int) -> np.ndarray:
    """[1, class token + places, width] for another grid. Pillow's bicubic filter is timm's."""
    token, places = positions[0, :1], positions[0, 1:]
    maps = places.T.reshape(places.shape[1], math.isqrt(len(places)), -1)
    resized = [
        Image.fromarray(each).resize((side, side), Image.Resampling.BICUBIC) for each in maps
    ]
    joined = np.concatenate([token, np.array(resized).reshape(len(maps), -1).T])
    return np.ascontiguousarray(joined[None])
