"""The text of an attachment."""

import base64
import re
import warnings

from hilum.assembly.fhir.files import Json

_BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "div", "dl", "dt"),
    *("figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "ol", "p"),
    *("pre", "section", "table", "title", "tr", "ul"),
)


def attached_text(attachment: Json) -> str:
    kind = attachment.get("contentType", "text/plain").lower()
    readable = re.match(r"text/(plain|html|markdown)|application/xhtml", kind)
    if "data" not in attachment or not readable:
        return ""
    charset = re.search(r"charset=\"?([\w-]+)", kind)
    text = base64.b64decode(attachment["data"]).decode(charset[1] if charset else "utf-8-sig")
    return _html_text(text) if "html" in readable[0] else text


def _html_text(html: str) -> str:
    """Blocks become paragraphs, so that a denial in one does not run on into the next."""
    from bs4 import BeautifulSoup, UnusualUsageWarning

    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "html.parser")
    for text in page.find_all(string=re.compile(r"\s")):
        if text.find_parent("pre") is None:
            text.replace_with(type(text)(re.sub(r"\s+", " ", text)))
    for tag in page.find_all([*_BLOCKS, "td", "th"]):
        gap = "\n\n" if tag.name in _BLOCKS else " "
        tag.insert_before(gap)
        tag.insert_after(gap)
    paragraphs = re.split(r"\n\s*\n", re.sub(" +", " ", page.get_text()))
    return "\n\n".join(filter(None, map(str.strip, paragraphs)))
