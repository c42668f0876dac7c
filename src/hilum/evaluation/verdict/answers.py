"""Whether a model's answers, probabilities and prediction sets held on the cases scored."""

from collections.abc import Iterator
from statistics import NormalDist

from hilum.evaluation.verdict import CHANCE, Statement, Summary, error, note, warning
from hilum.evaluation.wording import listed, percent, some, with_interval
from hilum.stats.resampling import NORMAL_QUANTILE, TAIL

HARDLY_ANY = 0.1
"""A sensitivity or specificity."""
TOLERATED_RATIO = 1.25
"""Of observed to expected events, and of the calibration slope to 1, in either direction."""
TOLERATED_GAP = 0.05
"""Between probabilities and observed proportions, or between coverage and what was asked for."""
TOLERATED_BIAS = 0.25
"""As a part of the mean absolute error."""


def missed_classes(row: Summary, positive: str | None) -> Iterator[Statement]:
    """A model can rank well and still give nearly every case one answer."""
    if positive is None:
        yield from _faulty_outcomes(_per_class(row))
        return
    faults = {
        "sensitivity": f"It misses {{}} of “{positive}”",
        "specificity": f"It answers “{positive}” for {{}} of the other class",
    }
    for metric, fault in faults.items():
        if not _under(rate := row[metric]["value"], 0.5):
            continue
        how_many = "most cases" if rate >= HARDLY_ANY else f"{'nearly ' * (rate > 0)}every case"
        said = f"{fault.replace('{}', how_many, 1)}: the {metric} is {with_interval(row[metric])}."
        if rate < HARDLY_ANY:
            yield error("answers", f"{said} Do not use its answers at this threshold.")
        else:
            yield warning("answers", said)


def _faulty_outcomes(outcomes: Summary) -> Iterator[Statement]:
    """A good mean can hide a class or finding that the model fails on."""
    faults = {
        ("auroc", "low", CHANCE): "It is not shown to beat chance for {}.",
        ("sensitivity", "value", HARDLY_ANY): "It misses nearly every case of {}.",
        ("specificity", "value", HARDLY_ANY): "It answers {} for nearly every case.",
    }
    for (metric, end, bound), fault in faults.items():
        if names := [name for name, each in outcomes.items() if _under(each[metric][end], bound)]:
            yield warning("answers", fault.format(some(names)))


def calibration(row: Summary) -> Iterator[Statement]:
    """It has failed where a metric is beyond both chance and what is tolerated."""
    if "bias" in row:
        yield from _bias(row)
    elif faults := list(_miscalibrations(row)):
        advice = "Do not read its probabilities as risks in such patients."
        yield warning("calibration", f"Calibration has failed: {'; '.join(faults)}. {advice}")


def _miscalibrations(row: Summary) -> Iterator[str]:
    if "observed_over_expected" in row:
        for metric, fault in _risk_faults(row, tests=1):
            name = "calibration slope" if "slope" in metric else "observed over expected"
            yield f"the probabilities are {fault} ({name} {_inside(row[metric])})"
    elif "calibration_error" in row:
        gap = row["calibration_error"]
        if gap["low"] and gap["value"] > TOLERATED_GAP:
            yield f"the probabilities are off by {with_interval(gap)} on average"
    else:
        outcomes, faulty = row.get("horizons") or _per_class(row), dict[str, list[str]]()
        for name, each in outcomes.items():
            for _, fault in _risk_faults(each, tests=len(outcomes)):
                faulty.setdefault(fault, []).append(name)
        for fault, names in faulty.items():
            which = f"by time {listed(names)}" if "horizons" in row else f"of {some(names)}"
            yield f"the probabilities {which} are {fault}"


def _risk_faults(row: Summary, tests: int) -> Iterator[tuple[str, str]]:
    words = {
        "observed_over_expected": ("too high", "too low"),
        "calibration_slope": ("too extreme", "too close to the average"),
    }
    for metric in (name for name in words if name in row):
        ratio = row[metric]["value"]
        if _excludes(row[metric], 1, tests) and not 1 / TOLERATED_RATIO < ratio < TOLERATED_RATIO:
            yield metric, words[metric][ratio > 1] if ratio >= 0 else "reversed"


def _bias(row: Summary) -> Iterator[Statement]:
    bias = row["bias"]
    if _excludes(bias, 0) and abs(bias["value"]) > TOLERATED_BIAS * row["mae"]["value"]:
        side = "high" if bias["value"] > 0 else "low"
        said = f"the predictions are too {side} on average (bias {_inside(bias)})"
        yield warning("calibration", f"Calibration has failed: {said}.")


def coverage(row: Summary, wanted: float | None) -> Iterator[Statement]:
    if not wanted or "coverage" not in row or (found := row["coverage"])["value"] is None:
        return
    kind = "intervals held the true value" if "mae" in row else "sets held the truth"
    said = f"Its {wanted:.0%} prediction {kind} in {percent(found)} of cases"
    if "undecided" in row and (undecided := row["undecided"]["value"]) is not None:
        said += f", and left {undecided:.0%} undecided"
    classes = {name: each for name, each in _per_class(row).items() if "coverage" in each}
    short = [name for name, each in classes.items() if _short(each, wanted, len(classes))]
    if _short(row, wanted, 1):
        yield warning("coverage", f"{said}. The promised coverage does not hold.")
    elif short:
        yield warning("coverage", f"{said}. The promised coverage fails for {some(short)}.")
    else:
        yield note("coverage", f"{said}.")


def _short(row: Summary, wanted: float, tests: int) -> bool:
    found = row["coverage"]
    return _excludes(found, wanted, tests) and found["value"] < wanted - TOLERATED_GAP


def _excludes(metric: Summary, ideal: float, tests: int = 1) -> bool:
    """With the interval widened for the number of tests, by Bonferroni's rule."""
    if metric["low"] is None:
        return False
    wider, value = NormalDist().inv_cdf(1 - TAIL / tests) / NORMAL_QUANTILE, metric["value"]
    low, high = (value + (metric[end] - value) * wider for end in ("low", "high"))
    return bool(not low <= ideal <= high)


def _inside(metric: Summary) -> str:
    """For use within brackets."""
    return with_interval(metric).replace(" (", ", 95% interval ").rstrip(")")


def _under(rate: float | None, bound: float) -> bool:
    return rate is not None and rate < bound


def _per_class(row: Summary) -> Summary:
    return row.get("per_class") or {}
