"""A model with its networks exchanged for others."""

from collections.abc import Callable
from typing import Any

from hilum.model.model import Model
from hilum.parts import Part, parts_within
from hilum.runtime.architectures import ONNX
from hilum.runtime.network import Network


def networks_of(model: Model) -> list[Network]:
    """Each different network once: two columns may share an encoder."""
    networks = (part for part in parts_within(model) if isinstance(part, Network))
    return list({_identity(network): network for network in networks}.values())


def is_exported(model: Model) -> bool:
    return any(network.architecture == ONNX for network in networks_of(model))


def with_networks(model: Model, change: Callable[[Network], Network]) -> Model:
    changed = {_identity(network): change(network) for network in networks_of(model)}

    def rebuilt(value: Any) -> Any:
        if isinstance(value, Network):
            return changed[_identity(value)]
        if isinstance(value, Part):
            # Not a copy, which would bring along whatever the part has cached.
            fields = {name: rebuilt(getattr(value, name)) for name in type(value).model_fields}
            return value.model_construct(**fields)
        if isinstance(value, dict):
            return {key: rebuilt(item) for key, item in value.items()}
        return type(value)(map(rebuilt, value)) if isinstance(value, list | tuple) else value

    return rebuilt(model)


def in_float32(network: Network) -> Network:
    if not network.reduced_precision:
        return network
    return Network(
        architecture=network.architecture, config=network.config, weights=network.weights
    )


def _identity(network: Network) -> tuple[object, ...]:
    return network.architecture, repr(network.config), network.weights
