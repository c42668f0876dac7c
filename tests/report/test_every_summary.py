"""Pages from summaries of earlier releases, and plots of any number and size."""

import json
from pathlib import Path

import pytest

from hilum.evaluation.public import for_sending
from hilum.report.plots import Axis
from hilum.report.summary_plots import MOST_CURVES, _in_panels
from hilum.report.training import render_report

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_a_released_summary_is_still_sent_and_rendered(folder):
    private, public = (
        json.loads((STORED / folder / name / "metrics.json").read_text())
        for name in ("auto.private", "auto")
    )
    sent = for_sending(private)
    assert (sent["auroc"], sent["confusion"]) == (public["auroc"], public["confusion"])
    for summary in (private, sent, public):
        page = render_report(summary)
        assert f"AUROC of {private['auroc']['value']:.2f}" in page
        assert "Within sites left out" not in page


def test_many_curves_are_drawn_in_panels_by_prevalence():
    panels = _in_panels({f"f{k}": {"share": k / 100} for k in range(14)}, MOST_CURVES)
    assert [name for panel in panels for name in panel] == [f"f{k}" for k in range(13, -1, -1)]
    assert max(map(len, panels)) <= MOST_CURVES


@pytest.mark.parametrize("ends", [(0, 1), (1e-12, 9e-12), (3e7, 8e7), (1999.8, 2000.3), (-40, 5)])
def test_ticks_are_short_and_differ(ends):
    axis = Axis.around("", ends)
    ticks = [axis.written(tick) for tick in axis.ticks()]
    assert len(set(ticks)) == len(ticks) > 2
    assert max(map(len, ticks)) <= 7
