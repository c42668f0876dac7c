"""Checks that an encoder's features come from its checkpoint and from nothing else.

timm and transformers leave a weight that the checkpoint lacks at random, and at most log that.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from hilum.errors import HilumError
from hilum.runtime.stored_module import StoredModule


def named_weights(model: nn.Module, names: Iterable[str]) -> dict[str, Tensor]:
    held = model.state_dict()
    return {name: held[name] for name in sorted(names) if held[name].is_floating_point()}


@contextmanager
def noting_unloaded() -> Iterator[dict[str, Tensor]]:
    """Collects the weights that PyTorch's loader leaves unset, which timm does not return."""
    unloaded: dict[str, Tensor] = {}
    load = nn.Module.load_state_dict

    def noted(model: nn.Module, *arguments: Any, **options: Any) -> Any:
        result = load(model, *arguments, **options)
        unloaded.update(named_weights(model, result.missing_keys))
        return result

    with patch.object(nn.Module, "load_state_dict", noted):
        yield unloaded


def checked_features(module: StoredModule, unloaded: dict[str, Tensor]) -> Tensor:
    """The features of one example. Unloaded weights pass only if unused, as a pooling head is."""
    example = {name: tensor[:1] for name, tensor in module.example().items()}
    with torch.no_grad():
        for weight in unloaded.values():
            weight.fill_(torch.nan)
        features = module.eval()(**example)
        if unloaded and features.isnan().any():
            raise HilumError(
                f"its checkpoint lacks {len(unloaded)} of the network's weights, such as "
                f"{next(iter(unloaded))!r}, so its features would be random. Their names may "
                "have a prefix. Save the model again with its library's own function."
            )
        for weight in unloaded.values():
            weight.zero_()  # So that the same checkpoint always gives the same revision.
    return features
