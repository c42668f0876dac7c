import os
from urllib.parse import urlsplit

import pytest
from docs.manual import PAGES, ROOT, anchors, links


def targets(page):
    """Each link within the repository, as a path from its root and an anchor."""
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            path = (ROOT / page).parent / link.path if link.path else ROOT / page
            yield os.path.relpath(path, ROOT).replace(os.sep, "/"), link.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings_that_exist(page):
    for path, anchor in targets(page):
        assert (ROOT / path).exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_every_page_can_be_reached_from_the_readme():
    reached = ["README.md"]
    for page in reached:
        reached += {path for path, _ in targets(page) if path in PAGES} - set(reached)
    assert sorted(reached) == sorted(PAGES)
