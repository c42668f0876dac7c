"""The manual's pages, and the examples and links on them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
]
SHELL = "sh"
_LANGUAGES = {"": SHELL, "bash": SHELL, "shell": SHELL, "py": "python"}
_NO_EXAMPLES = {"text", "powershell", "json"}


@dataclass(frozen=True)
class Example:
    """One shell command, or a whole block in another language."""

    place: str
    language: str
    text: str

    @property
    def words(self):
        return shlex.split(self.text, comments=True)


def examples(page):
    found = []
    for block in _blocks(page):
        language = _LANGUAGES.get(block.info, block.info)
        if block.type in ("fence", "code_block") and language not in _NO_EXAMPLES:
            texts = _commands(block.content) if language == SHELL else [block.content]
            found += [Example(f"{page}:{block.map[0] + 1}", language, text) for text in texts]
    return found


def mentions(page):
    """Commands that stand inside a sentence or a table, often only in part."""
    spans = (span.content for span in _spans(page) if span.type == "code_inline")
    return [shlex.split(span) for span in spans if span.startswith("hilum ")]


def links(page):
    targets = (span.attrs.get("href") or span.attrs.get("src") for span in _spans(page))
    return [target for target in targets if target]


def _blocks(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def _spans(page):
    return [span for block in _blocks(page) for span in block.children or ()]


def _commands(script):
    joined = re.sub(r"\\\n|(?<=\|)\n", " ", script)
    commands = (command.strip() for command in re.split(r"\n| && ", joined))
    return [
        command.removeprefix(".venv/bin/")
        for command in commands
        if command and not command.startswith("#")
    ]
