"""A comparison of methods, for the terminal and as a page."""

import textwrap
from typing import Any

from hilum.console import printable
from hilum.evaluation.wording import METRIC_NAMES, population, with_interval
from hilum.report.pages import readable, render
from hilum.report.plots import Axis, IntervalPlot, Plot
from hilum.report.terminal import aligned, gap_lines, verdict_lines

TIME_COLUMNS = ["Training", "Encoding", "Prediction"]
TIMES = (
    "Training is the median time of a fit, without Encoding: the time spent on frozen image "
    "features, which are cached, so that only the first run to need them pays. Prediction is per "
    "new case, with its encoding."
)
SEEDS = (
    "A run with several seeds shows their mean, and the interval of its difference includes how "
    "much they vary. With one seed, that variation is left out."
)
OUTCOMES = {
    "alike": "changed nothing, as the sites are alike",
    "no-groups": "changed nothing, as the scores form no groups",
    "other-shares": "corrected for the prevalence",
    "groups": "took the target's groups for the classes",
    "given-shares": "matched the given prevalence",
    "unguarded": "aligned, with no check",
}


def describe_comparison(comparison: dict[str, Any]) -> str:
    compared = comparison["compared"]
    names = [METRIC_NAMES[metric] for metric in compared]
    rows = [["", *names, f"{names[0]} less the best", "Seeds", *TIME_COLUMNS]]
    for run in comparison["runs"]:
        gap = with_interval(run["difference"][compared[0]], 3)
        metrics = [with_interval(run[metric], 3) for metric in compared]
        best = run["name"] == comparison["best"]
        rows.append(
            [run["name"], *metrics, "best" if best else gap, str(run["seeds"]), *_times(run)]
        )
    lines = [f"{scope_of(comparison)}; 95% intervals in brackets", ""]
    lines += [*aligned(rows), ""]
    if comparison["scheme"] == "target":
        before = [["Before adapting", *names, "Adapting then"]]
        for run in comparison["runs"]:
            metrics = [with_interval(run["before_adapting"][metric], 3) for metric in compared]
            before.append([run["name"], *metrics, _outcome(run)])
        lines += [*aligned(before), ""]
    for pair in comparison["added_value"]:
        lines += [f"“{pair['run']}” against “{pair['reference']}”, paired"]
        lines += gap_lines(pair["metrics"], *(f"Set {number}" for number in pair["sets"]))
        lines.append("")
    lines += [*textwrap.wrap(f"{SEEDS} {TIMES}", width=100), ""]
    return printable("\n".join([*lines, *verdict_lines(comparison["statements"])]))


def comparison_plots(comparison: dict[str, Any]) -> dict[str, list[Plot]]:
    """For the page, and for a paper's files under these names."""
    runs, plots = comparison["runs"], dict[str, list[Plot]]()
    for metric in comparison["compared"]:
        name, gaps = METRIC_NAMES[metric], {run["name"]: run["difference"][metric] for run in runs}
        plots[f"forest-{metric.replace('_', '-')}"] = [
            _plot(name, {run["name"]: run[metric] for run in runs}),
            _plot(f"{name} less that of {comparison['best']}, paired", gaps, reference=0),
        ]
    return plots


def render_comparison(comparison: dict[str, Any]) -> str:
    runs = comparison["runs"]
    return render(
        "comparison.html",
        comparison=comparison,
        scope=scope_of(comparison),
        plots=[plot for some in comparison_plots(comparison).values() for plot in some],
        metrics=[name for name in METRIC_NAMES if runs and name in runs[0]],
        outcomes={run["name"]: _outcome(run) for run in runs if "adaptation" in run},
        benefit_plots=[benefit_plots(pair) for pair in comparison["added_value"]],
        time_columns=TIME_COLUMNS,
        times={run["name"]: _times(run) for run in runs},
        about_seeds=SEEDS,
        about_times=TIMES,
    )


def benefit_plots(pair: dict[str, Any]) -> list[Plot]:
    gaps = {gap["name"]: gap["difference"] for gap in pair["metrics"].values() if gap["threshold"]}
    title = "Net benefit of set {} less that of set {}, paired".format(*pair["sets"])
    return [_plot(title, gaps, reference=0)] if gaps else []


def _plot(title: str, metrics: dict[str, Any], reference: float | None = None) -> Plot:
    ends = [end for each in metrics.values() for end in each.values() if end is not None]
    axis = Axis.around("", ends if reference is None else [*ends, reference])
    return IntervalPlot(title, list(metrics.items()), axis, reference)


def scope_of(comparison: dict[str, Any]) -> str:
    scheme, scored = comparison["scheme"], population(comparison)
    if scheme != "target":
        return f"{scored}, in {comparison['folds']} folds by {scheme}"
    given = comparison["prevalence"]
    return f"{scored} of the target" + (
        f", given a prevalence of {readable(given)}" if given else ""
    )


def _outcome(run: dict[str, Any]) -> str:
    return "; ".join(dict.fromkeys(OUTCOMES[each] for each in run["adaptation"].split("; ")))


def _times(run: dict[str, Any]) -> list[str]:
    return [
        f"{readable(run['training_seconds'])} s",
        f"{run['encoding_seconds']:.1f} s",
        f"{readable(1000 * run['prediction_seconds_per_case'])} ms",
    ]
