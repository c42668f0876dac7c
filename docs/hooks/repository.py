"""Shows the README and the changelog on the site, and resolves links that leave docs/."""

import logging
import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
BORROWED = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:|#)([^)#]+)(#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, page in BORROWED.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / name)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Links are written for a reader of the repository. One to a file off the site becomes text."""
    folder = posixpath.dirname(page.file.src_uri) or "."
    written_in = "." if page.file.src_uri in BORROWED.values() else f"docs/{folder}"

    def resolve(link: re.Match[str]) -> str:
        text, target, anchor = link.groups("")
        path = posixpath.normpath(f"{written_in}/{target}")
        if path in BORROWED or path.startswith("docs/"):
            on_site = BORROWED.get(path, path.removeprefix("docs/"))
            return f"[{text}]({posixpath.relpath(on_site, folder)}{anchor})"
        if not (ROOT / path).exists():
            logging.getLogger("mkdocs").warning(f"{page.file.src_uri} links to no file: {target}")
        return text

    return _LINK.sub(resolve, markdown)
