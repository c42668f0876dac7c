"""The runs that `--methods`, `--set` and `--sweep` ask for, all checked before any is started."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hilum.console import say
from hilum.errors import HilumError, nearest_names
from hilum.methods.protocol import DEFAULT_PRESET, Method
from hilum.methods.registry import METHODS, method_named
from hilum.options import pairs
from hilum.validation.fitting import MethodConfig
from hilum.workflows.compare.input_sets import InputSet
from hilum.workflows.compare.options import CompareOptions

ALL_ABLATIONS = "all"
# A colon inside a value, as in hf-hub:timm/resnet50 or C:\encoders, starts no new part.
_BETWEEN_PARTS = re.compile(r":(?=[\w-]+(?:[=:]|$))")


@dataclass(frozen=True)
class PlannedRun:
    name: str
    variant: str
    """The method with its ablations and settings, as written."""
    config: MethodConfig
    inputs: InputSet | None


@dataclass(frozen=True)
class _Variant:
    name: str
    method: Method
    preset: str
    changes: dict[str, Any]

    def changed(self, part: str, changes: dict[str, Any], preset: str = "") -> "_Variant":
        name = f"{self.name}:{part}"
        return _Variant(name, self.method, preset or self.preset, self.changes | changes)


def planned(options: CompareOptions) -> dict[str, MethodConfig]:
    """Each run by its name, in the order asked for."""
    written = [run.strip() for each in options.methods for run in each.split(",") if run.strip()]
    if not (written or options.inputs):
        raise HilumError(
            "Say what to compare, as in --methods auto,hofn or --inputs age --inputs age,image. "
            f"The methods are {', '.join(METHODS)}."
        )
    variants = [variant for run in written or ["auto"] for variant in _variants(run, options)]
    _check_shared(options, {variant.method.name: variant.method for variant in variants})
    return {
        each.name: MethodConfig(
            each.method, each.method.configure(each.preset, each.changes), options.seed
        )
        for variant in variants
        for each in list(_swept(variant, options.sweep)) or [variant]
    }


def crossed(configs: dict[str, MethodConfig], sets: list[InputSet]) -> list[PlannedRun]:
    """Each method on each set of inputs."""
    if not sets:
        return [PlannedRun(name, name, config, None) for name, config in configs.items()]
    return [
        PlannedRun(f"{name}: " * (len(configs) > 1) + each.name, name, config, each)
        for name, config in configs.items()
        for each in sets
    ]


def _variants(run: str, options: CompareOptions) -> list[_Variant]:
    name, *parts = _BETWEEN_PARTS.split(run)
    method = method_named(name)
    shared = options.changed_settings().items()
    changes = {key: value for key, value in shared if key in method.settings.model_fields}
    preset = options.preset if options.preset in method.presets else DEFAULT_PRESET
    variants = [_Variant(name, method, preset, changes)]
    for part in parts:
        variants = [each for variant in variants for each in _with_part(variant, part)]
    return variants


def _with_part(variant: _Variant, part: str) -> list[_Variant]:
    method = variant.method
    ablated = {name: variant.changed(name, dict(each)) for name, each in method.ablations.items()}
    if part == ALL_ABLATIONS:
        return [variant, *ablated.values()]
    if part in ablated:
        return [ablated[part]]
    if part in (DEFAULT_PRESET, *method.presets):
        return [variant.changed(part, {}, preset=part)]
    if "=" in part:
        return [variant.changed(part, pairs([part]))]
    known = ", ".join([*ablated, *method.presets, ALL_ABLATIONS])
    raise HilumError(
        f"{method.name} has no ablation or preset {part!r}. After the colon, write key=value or "
        f"one of: {known}."
    )


def _swept(variant: _Variant, sweep: dict[str, list[Any]]) -> Iterator[_Variant]:
    for key, values in sweep.items():
        if key in variant.method.settings.model_fields:
            yield from (variant.changed(f"{key}={value}", {key: value}) for value in values)


def _check_shared(options: CompareOptions, methods: dict[str, Method]) -> None:
    """A preset or setting goes to the methods that have it, and some method must."""
    names = ", ".join(methods)
    known = {key for method in methods.values() for key in method.settings.model_fields}
    for key in (*options.changed_settings(), *options.sweep):
        if key not in known:
            raise HilumError(f"None of {names} has a setting {key!r}. {nearest_names(key, known)}")
    if options.preset == DEFAULT_PRESET:
        return
    lacking = [name for name, method in methods.items() if options.preset not in method.presets]
    if len(lacking) == len(methods):
        raise HilumError(f"None of {names} has a preset {options.preset!r}. See `hilum methods`.")
    for name in lacking:
        say(f"{name} has no preset {options.preset!r}, and keeps its default settings.")
