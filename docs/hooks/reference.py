"""Writes the reference of options and settings from their declarations.

What several commands or methods have in common is described once, and linked from the others.
"""

import html
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import typer

import hilum
from hilum.cli.app import app

FIRST_COMMAND = "train"
"""It has the most options, so most of the shared ones are described there."""


def on_page_markdown(markdown: str, **_: Any) -> str:
    for marker, blocks in {"<!-- options -->": options, "<!-- settings -->": settings}.items():
        if marker in markdown:
            markdown = markdown.replace(marker, "\n\n".join(blocks()))
    return markdown


def options() -> Iterator[str]:
    commands = vars(typer.main.get_command(app))["commands"]
    described: dict[tuple[str, str], str] = {}
    for name in sorted(commands, key=lambda name: name != FIRST_COMMAND):
        usage, rows, shared = f"hilum {name}", [], defaultdict(list)
        for parameter in sorted(commands[name].params, key=_place):
            word, meaning = parameter.opts[0], parameter.help
            if parameter.param_type_name == "argument":
                word = word.upper()
                usage += f" {word}" if parameter.required else f" [{word}]"
            elif parameter.default:
                meaning += f" The default is `{parameter.default}`."
            if (home := described.setdefault((word, meaning), name)) == name:
                rows.append([f"`{word}`", meaning])
            elif word.startswith("-"):
                shared[home].append(f"`{word}`")
        yield from (f"## {name}", f"`{usage}`", commands[name].help)
        yield from _table(["Option", "Meaning"], rows)
        yield from _shared(shared)


def settings() -> Iterator[str]:
    described: dict[tuple[str, str], str] = {}
    for method in hilum.list_methods().methods:
        name, rows, shared = method["name"], [], defaultdict(list)
        for key, setting in method["settings"].items():
            default, meaning = _assignment(key, setting["default"]), setting["description"]
            if (home := described.setdefault((key, meaning), name)) == name:
                choices = ", ".join(f"`{choice}`" for choice in setting["choices"] or ())
                rows.append([default, f"{meaning} One of {choices}." if choices else meaning])
            else:
                shared[home].append(default)
        yield from (f"## {name}", method["summary"])
        yield from _table(["Setting and default", "Meaning"], rows)
        yield from _shared(shared)
        kinds = {"Preset": method["presets"], "Ablation": method["ablations"]}
        for kind, variants in kinds.items():
            rows = [
                [f"`{variant}`", ", ".join(_assignment(*change) for change in changes.items())]
                for variant, changes in variants.items()
                if changes
            ]
            yield from _table([kind, "Changes"], rows)


def _place(parameter: Any) -> str:
    """Arguments keep their order, and options follow by name."""
    return parameter.opts[0] if parameter.param_type_name == "option" else ""


def _assignment(key: str, value: Any) -> str:
    """As `--set` takes it."""
    return f"`{key}={(value or '') if isinstance(value, str | None) else json.dumps(value)}`"


def _shared(names_by_home: dict[str, list[str]]) -> Iterator[str]:
    for home, names in names_by_home.items():
        yield f"As for [{home}](#{home}): {', '.join(names)}."


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield "\n".join(map(_line, [header, ["---"] * len(header), *rows]))


def _line(cells: Iterable[str]) -> str:
    escaped = (html.escape(" ".join(cell.split()), quote=False) for cell in cells)
    return "|" + "|".join(cell.replace("|", r"\|") for cell in escaped) + "|"
