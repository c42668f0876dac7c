"""`methods`: every method with its presets, ablations and settings."""

import json
import textwrap
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from hilum.methods.protocol import DEFAULT_PRESET, Method
from hilum.methods.registry import METHODS, method_named

WIDTH = 100


@dataclass(frozen=True, repr=False)
class Catalogue:
    methods: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return {"methods": self.methods}

    def __repr__(self) -> str:
        explain = len(self.methods) == 1
        pages = ["\n".join(_lines(method, explain)) for method in self.methods]
        hint = [] if explain else ["`hilum methods NAME` explains each setting of one method."]
        return "\n\n".join(pages + hint)


def list_methods(name: str | None = None) -> Catalogue:
    """Lists the methods, with their presets, ablations and settings.

    Parameters
    ----------
    name
        One method to list; all by default.

    Returns
    -------
    Catalogue
        It prints as text, and `methods` holds a dictionary for each.

    Examples
    --------
    >>> "trees" in hilum.list_methods("auto").methods[0]["settings"]
    True
    >>> hilum.list_methods("otto")
    Traceback (most recent call last):
    hilum.errors.HilumError: ...'otto'...
    """
    return Catalogue([_entry(method_named(each)) for each in ([name] if name else METHODS)])


def _entry(method: Method) -> dict[str, Any]:
    fields = method.settings.model_fields
    return {
        "name": method.name,
        "summary": method.summary,
        "presets": {DEFAULT_PRESET: {}} | {key: dict(each) for key, each in method.presets.items()},
        "ablations": {name: dict(changes) for name, changes in method.ablations.items()},
        "settings": {
            key: {
                "default": default,
                "description": " ".join((fields[key].description or "").split()),
                "choices": _choices(fields[key].annotation),
            }
            for key, default in method.settings().model_dump(mode="json").items()
        },
    }


def _choices(annotation: Any) -> list[Any] | None:
    return list(get_args(annotation)) if get_origin(annotation) is Literal else None


def _lines(method: dict[str, Any], explain: bool) -> list[str]:
    lines = _wrapped(f"{method['name']}: {method['summary']}", 0)
    for kind in ("presets", "ablations"):
        if method[kind] and explain:
            lines.append(f"  {kind}")
            for name, changes in method[kind].items():
                lines += _wrapped(f"{name}: {_assignments(changes) or 'as below'}", 4)
        elif method[kind]:
            lines += _wrapped(f"{kind}: {', '.join(method[kind])}", 2)
    defaults = {key: setting["default"] for key, setting in method["settings"].items()}
    if not explain:
        return lines + _wrapped(f"settings: {_assignments(defaults)}", 2)
    lines.append("  settings")
    for key, setting in method["settings"].items():
        choices = (
            f" One of: {', '.join(map(str, setting['choices']))}." if setting["choices"] else ""
        )
        lines.append(f"    {_assignments({key: defaults[key]})}")
        lines += _wrapped(setting["description"] + choices, 8, hanging=0)
    return lines


def _assignments(settings: dict[str, Any]) -> str:
    """As `--set` takes them."""
    return " ".join(f"{key}={_typed(value)}" for key, value in settings.items())


def _typed(value: Any) -> str:
    return (value or "") if isinstance(value, str | None) else json.dumps(value)


def _wrapped(text: str, indent: int, hanging: int = 4) -> list[str]:
    first, later = " " * indent, " " * (indent + hanging)
    return textwrap.wrap(
        text, WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
