"""How a model does away from home: at sites left out, on later patients, and on a new table."""

import math
from collections.abc import Collection, Iterator

from hilum.evaluation.verdict import CHANCE, Statement, Summary, error, note, warning
from hilum.evaluation.wording import LOWER_IS_BETTER, METRIC_NAMES, count, percent, with_interval
from hilum.stats.auroc_interval import RANKING_METRICS

NOTABLE_DROP = 0.05
INHERITED = "inherited"
_HOME = {
    "patient": "on patients left out of training",
    "row": "in training, with unsafe folds by row",
    "target": "on the table that it was adapted to",
}


def dropped(metric: str, home: Summary, away: Summary) -> bool:
    if home["value"] is None or away["value"] is None:
        return False
    if metric in LOWER_IS_BETTER:
        return bool(away["value"] > (1 + 2 * NOTABLE_DROP) * home["value"])
    return bool(home["value"] - away["value"] > NOTABLE_DROP)


def by_site(summary: Summary) -> Statement:
    site, metric = summary["splits"]["site"], summary["compared"][0]
    name, ranks = METRIC_NAMES[metric], metric in RANKING_METRICS
    home = (summary["splits"]["patient"] or summary)[metric]
    if site and ranks and not site["sites_compared"]:
        return warning(
            "site",
            f"No site has two classes, so there is no {name} by site, "
            "and the model may have learned the sites in place of the classes.",
        )
    if (pooled := summary.get("pooled_by_site")) and pooled["value"] is not None:
        said = (
            f"At sites left out of training the {name} was {with_interval(pooled)}. An earlier "
            "version pooled the sites for this, which can understate it: train again to be sure."
        )
        return (warning if dropped(metric, home, pooled) else note)("site", said)
    if not site or (away := site[metric])["value"] is None:
        said = "There is no score on sites left out, so nothing here shows how it does elsewhere."
        return note("site", said)
    compared, which = site["sites_compared"], count(site["sites_scored"], "site")
    if ranks and compared < site["sites_scored"]:
        which = f"the {compared:,} of {which} with more than one class"
    said = f"Within sites left out of training the {name} was {with_interval(away)}, over {which}."
    if worse := dropped(metric, home, away):
        said += (
            f" That is worse than the {with_interval(home)} by patient: the model may have learned "
            "where patients come from, and the score by site is the better guide to a new hospital."
        )
    if ranks and away["low"] is not None and away["low"] <= CHANCE:
        if away["high"] < CHANCE:
            return error("site", f"{said} It is worse than chance: do not use it at a new site.")
        return warning("site", f"{said} These cases do not show that it beats chance there.")
    return (warning if worse else note)("site", said)


def answers_by_site(summary: Summary) -> Iterator[Statement]:
    """A ranking can hold at a new site where the threshold does not."""
    site, home = summary["splits"]["site"], summary["splits"]["patient"] or summary
    # Only the main folds follow an operating point that the user chose.
    chosen = summary["decision"].get("operating point", "").startswith(("sens", "spec"))
    if chosen or not site or "accuracy" not in summary["compared"]:
        return
    here, away = home["accuracy"], site["accuracy"]
    if dropped("accuracy", here, away) and (away["high"] or 1) < (here["low"] or 0):
        yield warning(
            "site",
            f"At sites left out it was right in {percent(away)} of cases, against "
            f"{here['value']:.0%} by patient. Adapt it to a new site before using its answers.",
        )


def by_time(summary: Summary) -> Iterator[Statement]:
    later, metric = summary["splits"]["time"], summary["compared"][0]
    if not later or later[metric]["value"] is None:
        return
    said = f"On later patients the {METRIC_NAMES[metric]} was {with_interval(later[metric])}"
    if dropped(metric, home := (summary["splits"]["patient"] or summary)[metric], later[metric]):
        advice = "expect the worse score in future"
        yield warning("time", f"{said}, against {with_interval(home)} by patient: {advice}.")
    else:
        yield note("time", f"{said}.")


def beside_training(summary: Summary) -> Iterator[Statement]:
    """For `evaluate`. The two tables are independent, so their intervals add in quadrature."""
    scores, metric = (summary.get("training") or {}).get("scores", {}), summary["compared"][0]
    known = {key: row[metric] for key, row in scores.items() if row[metric]["value"] is not None}
    scheme, here = next((each for each in _HOME if each in known), None), summary[metric]
    if not scheme or here["value"] is None:
        return
    home = known[scheme]
    said = (
        f"The {METRIC_NAMES[metric]} here is {with_interval(here)}, against {with_interval(home)} "
        f"{_HOME[scheme]}"
    )
    said += f" and {with_interval(known['site'])} at sites left out." if "site" in known else "."
    if not dropped(metric, home, here):
        yield note("training", said)
        return
    ends = ("low", "high") if home["value"] > here["value"] else ("high", "low")
    reaches = [
        math.inf if row[end] is None else row[end] - row["value"]
        for row, end in zip((home, here), ends, strict=True)
    ]
    if abs(home["value"] - here["value"]) > math.hypot(*reaches):
        yield warning("training", f"It does worse on this table, beyond chance. {said}")
    else:
        yield warning("training", f"It does worse on this table, but within chance. {said}")


def inherited(summary: Summary, whose: str, topics: Collection[str]) -> Iterator[Statement]:
    """Errors in the verdict on the model that a run began with, which the run cannot settle."""
    for each in (summary.get("training") or {}).get("statements", ()):
        if each["topic"] == INHERITED:
            yield Statement(**each)
        elif each["severity"] == "error" and each["topic"] in topics:
            yield error(INHERITED, f"{whose}: {each['text']}")
