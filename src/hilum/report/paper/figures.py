"""Which figures a manuscript has. The plots themselves are those of the pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from hilum.evaluation.gaps import Measures
from hilum.evaluation.outcomes import risks_of
from hilum.evaluation.study_cases import StudyCases
from hilum.evaluation.wording import count, population
from hilum.privacy import enough_patients
from hilum.report.against_plots import against_plots
from hilum.report.comparison import benefit_plots, comparison_plots
from hilum.report.plots import IntervalPlot, Plot
from hilum.report.summary_plots import calibration_plot, decision_plot, plots_of, roc_plot

MOST_PANELS = 9
MOST_ROWS = 40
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
    by_run = {run: curves_of(cases, run) for run in cases.estimates} if cases else {}
    for run, drawn in by_run.items():
        for outcome, each in drawn.items():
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
    for number, pair in enumerate(comparison["added_value"], start=1):
        plots[f"added-value-{number}"] = benefit_plots(pair)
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
    losses = [_loss(before["cases"], after["cases"]) for before, after in pairwise(steps)]
    boxes = [f"{step['description']}\n{population(step)}" for step in steps]
    if "confusion" in summary:
        classes = summary["per_class"].items()
        boxes[-1] += "".join(f"\n{name}: {count(row['cases'], 'case')}" for name, row in classes)
    return FlowDiagram(boxes, losses)


def _loss(before: int | str, after: int | str) -> str:
    """A count may be text, such as "about 1,200"."""
    lost = int(re.sub(r"\D", "", str(before))) - int(re.sub(r"\D", "", str(after)))
    if isinstance(before, int) and isinstance(after, int):
        return f"Left out:\n{count(lost, 'case')}" if lost else ""
    return f"Left out:\nabout {round(lost, -1):,} cases" if lost > 5 else "Left out:\nfew or none"


def curves_of(cases: StudyCases, model: str) -> dict[str, Any]:
    """By outcome, where five patients have it and five do not."""
    measures, groups = Measures(cases.outcomes_only()), cases.groups
    drawn = measures.curves(risks_of(cases.task, cases.estimates[model]))
    return {
        each.name: drawn[each.name]
        for each in measures.outcomes
        if drawn.get(each.name)
        and all(enough_patients(groups[each.known & side]) for side in (each.truth, ~each.truth))
    }
