"""The site builds, which checks every link and anchor, and holds what is generated."""

import re
from urllib.parse import urlsplit

import pytest
import typer
from bs4 import BeautifulSoup
from docs.manual import PAGES, ROOT, links
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

import hilum
from benchmarks import records
from benchmarks.__main__ import scripts
from hilum.cli.app import app

LATE = records.Record(
    "python -m benchmarks late", "9.9", "a CPU", "Method.\n| A | B |\n|---|---|\n| <b>1 | 2 |"
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built with one more record, of a benchmark that no page names."""
    folder, results = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("results")
    for path in records.RESULTS.glob("*.md"):
        records.Record.read(path).write(results / path.name)
    LATE.write(results / "late.md")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "RESULTS", results)
        build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(folder)))
    return folder


def article(site, page):
    return BeautifulSoup((site / page).read_text("utf-8"), "html.parser").article


def sections(page):
    """The text under each second-level heading."""
    found = {}
    for element in page.find_all(recursive=False):
        if element.name == "h2":
            found[element["id"]] = ""
        elif found:
            found[next(reversed(found))] += f" {element.get_text(' ')} "
    return found


@pytest.mark.parametrize("target", ["absent.md", "page.md#absent", "../absent.py"])
def test_a_broken_link_fails_the_build(target, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "page.md").write_text(f"[link]({target})")
    config = load_config(
        str(ROOT / "mkdocs.yml"),
        docs_dir=str(tmp_path / "docs"),
        site_dir=str(tmp_path / "site"),
        nav=["page.md"],
        theme="mkdocs",
    )
    # Without the README, whose links would fail in any case.
    config.plugins.events["files"].clear()
    with pytest.raises(Abort, match="1 warnings"):
        build(config)


def test_no_page_loads_anything_from_another_host(site):
    loads = r"""(?:\bsrc=|<link\b[^>]*\bhref=|url\(|@import )["']?((?:https?:)?//[^"') ]+)"""
    for path in (*site.rglob("*.html"), *site.rglob("*.css")):
        text = path.read_text("utf-8")
        assert not re.findall(loads, text), path
        assert 'class="mermaid"' not in text, "The theme fetches Mermaid from a CDN."


def test_the_reference_has_every_option_and_setting(site):
    shown = sections(article(site, "reference/options.html"))
    for name, command in typer.main.get_command(app).commands.items():
        flags = {each.opts[0] for each in command.params if each.param_type_name == "option"}
        assert flags <= set(shown[name].split()), name
    shown = sections(article(site, "reference/settings.html"))
    for method in hilum.list_methods().methods:
        assert all(f" {key}=" in shown[method["name"]] for key in method["settings"])


def test_the_measurements_show_every_record_once(site):
    page = article(site, "measurements.html")
    commands = [records.Record.read(path).command for path in records.RESULTS.glob("*.md")]
    expected = [each for each in (*commands, LATE.command) if each.split()[3] != "timing"]
    assert sorted(title.text for title in page.select("strong > code")) == sorted(expected)
    assert "<b>1" in [cell.text for cell in page.find_all("td")]


def test_records_and_the_measurements_name_only_benchmarks_that_exist():
    text = (ROOT / "docs" / "measurements.md").read_text("utf-8")
    named = re.findall(r"`(\w+)`", " ".join(re.findall(r"Records: ([^.]+)", text)))
    recorded = [path.stem.partition("-")[0] for path in records.RESULTS.glob("*.md")]
    assert named
    assert {*named, *recorded} <= scripts().keys()


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {urlsplit(link).path for link in links("README.md")} == {"README.md"}
