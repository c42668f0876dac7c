"""A hub model or a folder of one, turned into an encoder that needs neither again."""

import json
import math
import os
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download

from hilum.encoders.backbones import ImageBackbone, TextBackbone, TimmBackbone, TransformersBackbone
from hilum.encoders.image import Grid, ImageEncoder
from hilum.encoders.revision import identified
from hilum.encoders.text import TextEncoder
from hilum.encoders.weights import checked_features, named_weights, noting_unloaded
from hilum.runtime.pooling import patch_features
from hilum.runtime.stored_module import StoredModule

LONGEST_WINDOW = 512
UNSTATED = "see the publisher's page"
_Unloaded = dict[str, torch.Tensor]

# Or transformers would ask a service outside the hub to convert a model that has no safetensors.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def convert_image_encoder(
    name: str, size: int, regional: bool, zoned: bool, shallow: bool, patches: bool
) -> ImageEncoder:
    is_timm = "architecture" in _settings_file(name, "config.json")
    convert = _from_timm if is_timm else _from_transformers
    module, unloaded, mean, deviation, licence = convert(name, size)
    module.config |= {"regional": regional, "zoned": zoned} | ({"shallow": True} if shallow else {})
    width = checked_features(module, unloaded).shape[1]
    if grid := patches and _grid(module):
        module.config["patches"] = True
    return ImageEncoder(
        **_stored(name, module),
        licence=licence,
        size=size,
        mean=_per_channel(mean),
        deviation=_per_channel(deviation),
        width=width,
        grid=grid or None,
    )


@torch.no_grad()
def _grid(module: ImageBackbone) -> Grid | None:
    """None for an encoder that keeps no square grid of places, as VGG with its dense layers."""
    _, places, width = patch_features(module.levels(module.example()["pixels"][:1])).shape
    side = math.isqrt(places)
    return Grid(side=side, width=width) if side > 1 and side**2 == places else None


def convert_text_encoder(name: str) -> TextEncoder:
    from transformers import AutoTokenizer

    body, settings, unloaded = _transformers_model(name)
    module = TextBackbone(settings, body)
    checked_features(module, unloaded)
    tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # RoBERTa's positions start at 2.
    positions = settings.get("max_position_embeddings", LONGEST_WINDOW + 2) - 2
    return TextEncoder(
        **_stored(name, module),
        licence=UNSTATED,
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        max_tokens=min(tokenizer.model_max_length, positions, LONGEST_WINDOW),
        width=body.config.hidden_size,
    )


def _settings_file(name: str, file: str) -> dict[str, Any]:
    path = Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file))
    return json.loads(path.read_bytes())


def _from_timm(name: str, size: int) -> tuple[ImageBackbone, _Unloaded, Any, Any, str]:
    import timm

    config = _settings_file(name, "config.json")
    settings = config.get("pretrained_cfg", config)
    resized: dict[str, Any] = {"img_size": size} if settings.get("fixed_input_size") else {}
    source = f"local-dir:{name}" if Path(name).is_dir() else f"hf-hub:{name}"
    with noting_unloaded() as unloaded:
        body = timm.create_model(source, pretrained=True, num_classes=0, **resized)
    module = TimmBackbone(
        size, config["architecture"], config.get("model_args", {}) | resized, body
    )
    # timm's own list follows a change of licence; the file beside the weights may not.
    listed = (
        timm.get_pretrained_cfg(name.removeprefix("timm/")) if name.startswith("timm/") else None
    )
    licence = listed.license if listed else settings.get("license")
    return module, unloaded, settings["mean"], settings["std"], licence or UNSTATED


def _from_transformers(name: str, size: int) -> tuple[ImageBackbone, _Unloaded, Any, Any, str]:
    body, settings, unloaded = _transformers_model(name, part="vision_model")
    preprocessing = _settings_file(name, "preprocessor_config.json")
    mean, deviation = 0, 1
    if preprocessing.get("do_normalize", True):
        mean, deviation = preprocessing["image_mean"], preprocessing["image_std"]
    return TransformersBackbone(size, settings, body), unloaded, mean, deviation, UNSTATED


def _transformers_model(name: str, part: str = "") -> tuple[Any, dict[str, Any], _Unloaded]:
    from transformers import AutoModel
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    whole, loading = AutoModel.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    body = getattr(whole, part, whole)
    if hasattr(body.config, "mask_ratio"):
        body.config.mask_ratio = 0.0  # A masked autoencoder would hide most patches, at random.
    settings = json.loads(body.config.to_json_string(use_diff=False))
    settings.pop("_name_or_path", None)
    return body, settings, named_weights(whole, loading["missing_keys"])


def _stored(name: str, module: StoredModule) -> dict[str, Any]:
    return identified(name, module.stored(reduced_precision=True))


def _per_channel(channels: Any) -> tuple[float, float, float]:
    red, green, blue = torch.tensor(channels, dtype=torch.float64).expand(3).tolist()
    return red, green, blue
