"""The report on a trained or evaluated model."""

from typing import Any

from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.sample_size import CRITERIA, sample_size_sentence
from hilum.evaluation.wording import SCHEME_NAMES
from hilum.report.against_plots import against_plots
from hilum.report.beside_training import beside_training_rows
from hilum.report.checklist import checklist, known_of
from hilum.report.methods_text import methods
from hilum.report.pages import render
from hilum.report.robustness import robustness_section
from hilum.report.summary_plots import plots_of
from hilum.report.training_curves import TrainingCurves


def render_report(summary: dict[str, Any]) -> str:
    """One self-contained page, from a summary or from its form for sending."""
    summary = up_to_date(summary)
    plots = plots_of(summary)
    return render(
        "training/report.html",
        **summary,
        summary=summary,
        external=summary["scheme"] == "external",
        SCHEME_NAMES=SCHEME_NAMES,
        metric=summary["compared"][0],
        methods=methods(summary),
        card=checklist(known_of(summary), external=summary["scheme"] == "external"),
        stresses="robustness" in summary and robustness_section(summary["robustness"]),
        beside_training=beside_training_rows(summary),
        against_plots=against_plots(summary),
        overview=plots.pop("validation"),
        forest=plots.pop("forest"),
        decision_plots=plots.pop("decision-curve"),
        learning_plots=plots.pop("learning-curve", []),
        size_sentence=sample_size_sentence(summary, always=True),
        CRITERIA=CRITERIA,
        training_curves=TrainingCurves(summary["history"]),
        curve_plots=[plot for panels in plots.values() for plot in panels],
    )
