"""An explanation's page carries its model's verdict."""

import html
from pathlib import Path

import pytest

import hilum
from hilum.evaluation.verdict import Verdict

STORED = Path(__file__).parents[1] / "stored/format-4"


@pytest.mark.parametrize("row", [2, None])
@pytest.mark.parametrize("severity", ["error", "note"])
def test_it_stands_first_only_if_it_is_serious(row, severity):
    text = "Do not use <this> model there."
    verdict = Verdict(
        statements=[{"topic": "score", "text": text, "severity": severity}], scores={}
    )
    model = hilum.load(STORED / "logistic").model_copy(update={"verdict": verdict})
    page = hilum.explain(model, STORED / "cases.csv", row).report()
    assert page.count(html.escape(text)) == 1
    assert (page.index(html.escape(text)) < page.index("<table")) == (severity == "error")
