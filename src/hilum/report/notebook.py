"""Pages as a notebook shows them."""

from collections.abc import Sequence
from html import escape

from hilum.checks.finding import Finding
from hilum.report.pages import render


def framed(page: str, title: str) -> str:
    """In a frame of its own, so that neither the page's styles nor the notebook's cross over."""
    style = "width: 100%; height: 44rem; border: 1px solid #d9e0e6; background: #fff"
    return (
        f'<iframe sandbox title="{escape(title)}" style="{style}" srcdoc="{escape(page)}"></iframe>'
    )


def render_findings(findings: Sequence[Finding]) -> str:
    return render("findings.html", findings=[each.model_dump(mode="json") for each in findings])
