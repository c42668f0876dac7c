"""Which figures a manuscript has. The plots themselves are those of the pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from hilum.evaluation.curves import curves
from hilum.evaluation.study_cases import StudyCases
from hilum.evaluation.wording import count, population
from hilum.privacy import enough_patients
from hilum.report.against_plots import against_plots
from hilum.report.comparison import comparison_plots
from hilum.report.plots import IntervalPlot, Plot
from hilum.report.summary_plots import calibration_plot, decision_plot, plots_of, roc_plot
from hilum.stats.censoring import KaplanMeier, event_by
from hilum.tasks.label_numbers import written
from hilum.tasks.protocol import UNLABELLED
from hilum.tasks.survival import Survival

MOST_PANELS = 9
MOST_ROWS = 50
"""Of a forest plot: as many fit a page."""


@dataclass(frozen=True)
class FlowDiagram:
    boxes: list[str]
    losses: list[str]
    """Beside the arrow that leaves each box but the last; "" for none."""
    title: str = "Flow of cases"
    note: str = ""


@dataclass(frozen=True)
class Illustration:
    name: str
    """Of its files."""
    panels: Sequence[Plot | FlowDiagram]

    @property
    def caption(self) -> str:
        titles = dict.fromkeys(panel.title for panel in self.panels)
        notes = dict.fromkeys(panel.note for panel in self.panels)
        title = "Decision curve" if "decision-curve" in self.name else "; ".join(titles)
        return " ".join([f"{title}.", *notes]).strip()


def study_figures(summary: dict[str, Any]) -> list[Illustration]:
    flow = [Illustration("flow", [_flow(summary)])] if summary["flow"] else []
    plots = plots_of(summary, calibrations=1)
    # By number, since a header need not be a file's name.
    for number, own in enumerate(against_plots(summary).values(), start=1):
        plots |= {f"against-{number}-{name}": panels for name, panels in own.items()}
    return flow + list(_paged(plots))


def comparison_figures(comparison: dict[str, Any], cases: StudyCases | None) -> list[Illustration]:
    by_outcome: dict[str, dict[str, Any]] = {}
    for run in cases.estimates if cases else ():
        for outcome, each in curves_of(cases, run).items() if cases else ():
            by_outcome.setdefault(outcome, {})[run] = each
    plots: dict[str, list[Plot]] = {
        name: [
            replace(plot := draw(runs), title=f"{plot.title}: “{outcome}”")
            for outcome, runs in by_outcome.items()
        ]
        for name, draw in (("roc", roc_plot), ("calibration", calibration_plot))
    }
    plots["decision-curve"] = [decision_plot(*pair) for pair in by_outcome.items()]
    flow = [Illustration("flow", [_flow(comparison)])] if comparison.get("flow") else []
    return flow + list(_paged(plots | comparison_plots(comparison)))


def _paged(plots: dict[str, list[Plot]]) -> Iterator[Illustration]:
    for name, panels in plots.items():
        pages = [panels[k : k + MOST_PANELS] for k in range(0, len(panels), MOST_PANELS)]
        if len(panels) == 1 and isinstance(long := panels[0], IntervalPlot):
            starts = range(0, len(long.rows), MOST_ROWS)
            pages = [[replace(long, rows=long.rows[k : k + MOST_ROWS])] for k in starts]
        for number, page in enumerate(pages, start=1):
            yield Illustration(name if number == 1 else f"{name}-{number}", page)


def _flow(summary: dict[str, Any]) -> FlowDiagram:
    steps = summary["flow"]
    analysed = {key: summary[key] for key in ("cases", "patients")} | {"description": "Analysed"}
    steps = [*steps, analysed]
    losses = []
    for before, after in pairwise(steps):
        counts = before["cases"], after["cases"]
        if all(isinstance(each, int) for each in counts):
            lost = counts[0] - counts[1]
            losses.append(f"Left out: {count(lost, 'case')}" if lost else "")
        else:
            losses.append("" if after is analysed and counts[0] == counts[1] else "Some left out")
    boxes = [f"{step['description']}\n{population(step)}" for step in steps]
    if "confusion" in summary:
        classes = summary["per_class"].items()
        boxes[-1] += "".join(f"\n{name}: {count(row['cases'], 'case')}" for name, row in classes)
    return FlowDiagram(boxes, losses)


def curves_of(cases: StudyCases, model: str) -> dict[str, Any]:
    """By outcome, where five patients have it and five do not."""
    drawn = {}
    for name, truth, risks, weights in _risks(cases, cases.estimates[model].astype(float)):
        known, groups = weights > 0, cases.groups
        if enough_patients(groups[known & truth]) and enough_patients(groups[known & ~truth]):
            drawn[name] = curves(truth[known], risks[known], groups[known], weights[known])
    return drawn


def _risks(
    cases: StudyCases, estimates: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each outcome's name, truth, risk and case weights, which are 0 where it is unknown."""
    task, labels = cases.task, cases.labels
    if isinstance(task, Survival):
        times, events = labels[:, 0], labels[:, 1] == 1
        curve, ones = KaplanMeier(times, events), np.ones((len(times), 1))
        for horizon in task.horizons:
            outcome = event_by(horizon, times, events)
            followed = curve.uncensored(ones, np.minimum(times, horizon))[:, 0]
            weights = np.where(np.isnan(outcome), 0, 1 / followed.clip(min=1e-12))
            name = f"{task.label} by {written(horizon)}"
            yield name, outcome == 1, task.risk_by(horizon, estimates), weights
    for question in task.questions():
        if question.probabilities:
            indices, risks = question.indices(labels), question.probabilities(estimates)
            for k, name in enumerate(question.classes):
                if question.positive_index in (None, k):
                    yield name, indices == k, risks[:, k], 1.0 * (indices != UNLABELLED)
