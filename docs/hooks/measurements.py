"""Shows the records of `python -m benchmarks --record` on the measurements page.

A line "Records: `a`, `b`." stands for all the records of those benchmarks. Records that no line
names follow at the end, so a new one needs no edit.
"""

import html
import re
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

from mkdocs.structure.pages import Page

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks import records

TOO_LONG = {"timing"}
_NAMES = re.compile(r"^Records: ((?:`\w+`[,.]\s)+)", re.MULTILINE)


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if page.file.src_uri != "measurements.md":
        return markdown
    waiting: dict[str, list[str]] = {}
    for path in sorted(records.RESULTS.glob("*.md"), key=lambda path: path.stem):
        name = path.stem.partition("-")[0]
        if name not in TOO_LONG:
            waiting.setdefault(name, []).append(_shown(records.Record.read(path)))

    def take(names: list[str]) -> str:
        return "".join(shown for name in names for shown in waiting.pop(name, ()))

    markdown = _NAMES.sub(lambda line: take(re.findall(r"\w+", line[1])), markdown)
    return f"{markdown}\n## Other records\n\n{take(list(waiting))}" if waiting else markdown


def _shown(record: records.Record) -> str:
    """Tables get the blank lines that Markdown needs, and other lines keep their breaks."""
    lines = html.escape(record.output, quote=False).splitlines()
    blocks = [
        ("\n" if is_table else "  \n").join(run)
        for is_table, run in groupby(lines, lambda line: line.startswith("|"))
    ]
    title = f"**`{record.command}`**  \n<small>hilum {record.version}; {record.cpu}</small>"
    return "\n\n".join([title, *blocks]) + "\n\n"
