"""Which stored networks are plain vision transformers, decided without importing timm."""

import re
from typing import Any

from hilum.runtime.architectures import TIMM_BACKBONE

_NAME = re.compile(r"vit_(tiny|small|base|large)_patch(14(_reg4)?_dinov2|(16|32)_(224|384))")
_HEADS = {"tiny": 3, "small": 6, "base": 12, "large": 16}
_SIZES = {"img_size", "patch_size", "embed_dim", "depth", "num_heads", "num_classes"}
_DEFAULTS = {"in_chans": 3, "global_pool": "token"}
"""timm writes these into a model's folder."""


def heads_of(architecture: str, config: dict[str, Any]) -> int | None:
    """The number of attention heads, which the weights do not show. None for any other network.

    Plain means pre-norm blocks with GELU, a class token and learned positions, and perhaps
    registers and layer scales.
    """
    if architecture != TIMM_BACKBONE or not (name := _NAME.fullmatch(config["name"])):
        return None
    arguments = config["arguments"]
    if any(pair[0] not in _SIZES and pair not in _DEFAULTS.items() for pair in arguments.items()):
        return None
    return arguments.get("num_heads", _HEADS[name[1]])
