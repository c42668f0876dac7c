"""Whether intervals cover and thresholds meet their rate, on simulated scores with a known truth.

    python -m benchmarks intervals [--runs 1000] [auroc macro sites threshold training calibration]

The scores are simulated, so this checks the statistics and says nothing of any model.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri, softmax

import hilum
from benchmarks.shared.tasks import markdown
from hilum.console import silence
from hilum.evaluation.sites import by_site
from hilum.privacy import Holders
from hilum.stats.class_metrics import auroc
from hilum.stats.resampling import Sample, bootstrap
from hilum.stats.weighted import Calibration
from hilum.tasks.classes import Classes
from hilum.tasks.operating_point import OperatingPoint

TWO = Classes(label="y", classes=("well", "ill"), positive="ill")
THREE = Classes(label="y", classes=("a", "b", "c"))
Rows = Iterator[dict[str, Any]]


def patients(
    random: np.random.Generator, sizes: tuple[int, ...], rows: int, columns: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, patients and unit noise. A patient has `rows` cases on average, correlated 0.7."""
    groups = np.repeat(np.arange(sum(sizes)), random.geometric(1 / rows, sum(sizes)))
    own, each = (
        random.normal(size=(sum(sizes), columns)),
        random.normal(size=(len(groups), columns)),
    )
    labels = np.repeat(np.arange(len(sizes)), sizes)[groups]
    return labels, groups, 0.7**0.5 * own[groups] + 0.3**0.5 * each


def two_classes(
    random: np.random.Generator, area: float, sizes: tuple[int, int], rows: int, spread: float = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, probabilities and patients. The ill vary `spread` times as much as the well."""
    labels, groups, noise = patients(random, sizes, rows)
    distance = ndtri(area) * np.hypot(1, spread)
    risks = expit(np.where(labels, distance + spread * noise[:, 0], noise[:, 0]) - 2)
    return labels, np.c_[1 - risks, risks], groups


def covered(intervals: list[dict[str, float]], truth: float) -> dict[str, float]:
    value, low, high = np.array([list(each.values()) for each in intervals], float).T
    return {
        "Truth": float(truth),
        "Mean": np.nanmean(value),
        "Coverage": np.mean((low <= truth + 1e-9) & (truth <= high)),
        "Width": np.nanmean(high - low),
    }


def _against_percentiles(task: Classes, draw: Any, truth: float, runs: int) -> dict[str, float]:
    found, plain = [], []
    for seed in range(runs):
        labels, probabilities, groups = draw(np.random.default_rng(seed))
        answers = labels[:, None], probabilities, None
        found.append(task.headline(*answers, Sample(groups))["auroc"])
        plain.append(bootstrap(task.headline_statistic(*answers), groups, 0)["auroc"])
    percentiles = covered(plain, truth)
    return covered(found, truth) | {
        f"{k}, percentiles": percentiles[k] for k in ("Coverage", "Width")
    }


def of_auroc(runs: int) -> Rows:
    designs = (
        ((86, 14), 1, 1),
        ((86, 14), 1, 2),
        ((14, 14), 1, 1),
        ((86, 14), 4, 1),
        ((200, 100), 1, 1),
    )
    for (sizes, rows, spread), area in product(designs, (0.6, 0.8, 0.9, 0.95)):
        draw = partial(two_classes, area=area, sizes=sizes, rows=rows, spread=spread)
        design = {"Patients": sizes, "Rows": rows, "Spread": spread}
        yield design | _against_percentiles(TWO, draw, area, runs)


def three_classes(
    random: np.random.Generator, distance: float, sizes: tuple[int, ...], rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    labels, groups, noise = patients(random, sizes, rows, 3)
    return labels, softmax(noise + distance * np.eye(3)[labels], axis=1), groups


def of_macro(runs: int) -> Rows:
    for rows, distance in product((1, 4), (0.8, 1.5, 2.0)):
        many = three_classes(np.random.default_rng(0), distance, (100_000,) * 3, 1)
        draw = partial(three_classes, distance=distance, sizes=(50, 36, 14), rows=rows)
        yield {"Rows": rows} | _against_percentiles(THREE, draw, auroc(*many[:2]), runs)


def sites_left_out(
    random: np.random.Generator, area: float, sites: int, size: int
) -> dict[str, Any]:
    """Prevalence differs by site, and each site's scores are lower the higher it is."""
    site, prevalence = np.repeat(np.arange(sites), size), np.linspace(0.1, 0.7, sites)
    labels = (random.random(len(site)) < prevalence[site]).astype(int)
    risks = expit(
        random.normal(size=len(site)) + labels * ndtri(area) * 2**0.5 - 8 * prevalence[site]
    )
    cohort: Any = SimpleNamespace(
        task=TWO, labels=labels[:, None], strata=labels, sites=site, groups=np.arange(len(site))
    )
    cohort.holders = Holders(cohort.groups, np.ones(len(site), bool))
    estimates = np.c_[1 - risks, risks]
    return {"within": by_site(cohort, estimates, 0)["auroc"], "pooled": auroc(labels, estimates)}


def of_sites(runs: int) -> Rows:
    for (sites, size), area in product(((3, 40), (25, 4)), (0.5, 0.9)):
        found = [sites_left_out(np.random.default_rng(k), area, sites, size) for k in range(runs)]
        yield {
            "Sites": f"{sites} of {size}",
            **covered([each["within"] for each in found], area),
            "Pooled": np.mean([each["pooled"] for each in found]),
        }


def rate_met(measure: Any, wanted: float, size: int, rows: int, runs: int) -> np.ndarray:
    """The true rate at the threshold chosen from each sample of `size` patients a class."""
    point, rates = OperatingPoint(measure=measure, wanted=wanted, positive=1), []
    for seed in range(runs):
        labels, risks, groups = two_classes(np.random.default_rng(seed), 0.85, (size, size), rows)
        threshold = point.fitted(risks, labels, groups).threshold
        score = np.log(threshold / (1 - threshold)) + 2
        rates.append(ndtr(ndtri(0.85) * 2**0.5 - score if measure == "sensitivity" else score))
    return np.array(rates)


def of_threshold(runs: int) -> Rows:
    for size, rows in product((5, 14, 15, 19, 50, 300), (1, 4)):
        yield {"Patients a class": size, "Rows": rows} | {
            f"{measure} {wanted}": rate_met(measure, wanted, size, rows, runs).mean()
            for measure, wanted in product(("sensitivity", "specificity"), (0.8, 0.9, 0.95))
        }


def of_training(runs: int) -> Rows:
    """`train --sensitivity 0.9` on a table of fields, at a twentieth of the runs."""

    def table(random: np.random.Generator, sizes: tuple[int, int], rows: int) -> pd.DataFrame:
        labels, groups, noise = patients(random, sizes, rows, 6)
        fields = (noise + np.outer(labels, [1, 0.8, 0.5, 0, 0, 0])).round(3)
        return pd.DataFrame(fields, columns=list("abcdef")).assign(patient_id=groups, y=labels)

    new = table(np.random.default_rng(runs), (5, 2000), 1).query("y == 1")
    for sizes, rows in (((86, 14), 1), ((90, 30), 3)):
        rates = []
        for seed in range(max(runs // 20, 2)):
            with silence():
                trained = hilum.train(
                    table(np.random.default_rng(seed), sizes, rows), "y", sensitivity=0.9
                )
                answers = trained.model.predict(new.drop(columns="y"))["prediction"]
            rates.append(
                [trained["each_patient_once"]["sensitivity"]["value"], np.mean(answers == "1")]
            )
        means, errors = np.mean(rates, axis=0), np.std(rates, axis=0) / len(rates) ** 0.5
        shown = (f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, errors, strict=True))
        yield {
            "Patients": sizes,
            "Rows": rows,
            **dict(zip(("Out of fold", "New patients"), shown, strict=True)),
        }


def miscalibrated(
    random: np.random.Generator, size: int, rows: int, slope: float, shift: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true log-odds are `slope` times the stated ones, plus `shift`."""
    stated = random.normal(-1, 1.5, size)
    labels = (random.random(size) < expit(slope * stated + shift)).astype(int)
    groups = np.repeat(np.arange(size), random.geometric(1 / rows, size))
    return labels[groups], expit(np.c_[-stated, stated])[groups], groups


def of_calibration(runs: int) -> Rows:
    def plain_error(labels: np.ndarray, risks: np.ndarray) -> float:
        return np.abs(Calibration(labels, risks).gaps(np.ones((len(risks), 1)))).sum()

    stated = ndtri((np.arange(10_000) + 0.5) / 10_000) * 1.5 - 1
    designs = product(((100, 1), (100, 4), (500, 1)), ((1, 0), (0.6, 0), (1, -1)))
    for (size, rows), (slope, shift) in designs:
        drawn = [
            miscalibrated(np.random.default_rng(k), size, rows, slope, shift) for k in range(runs)
        ]
        found = [TWO.metrics(y[:, None], p, p.argmax(axis=1), Sample(g)) for y, p, g in drawn]
        true = expit(slope * stated + shift)
        shifts = np.linspace(-3, 3, 601)
        truths = {
            "calibration_slope": slope,
            "calibration_intercept": np.interp(
                true.mean(), [expit(stated + k).mean() for k in shifts], shifts
            ),
            "observed_over_expected": true.mean() / expit(stated).mean(),
        }
        yield {
            "Patients": size,
            "Rows": rows,
            "Not debiased": np.mean([plain_error(y, p[:, 1]) for y, p, _ in drawn]),
            **covered(
                [each["calibration_error"] for each in found], plain_error(true, expit(stated))
            ),
            **{
                f"Coverage of {name}": covered([each[name] for each in found], truth)["Coverage"]
                for name, truth in truths.items()
            },
        }


PARTS = {
    "auroc": of_auroc,
    "macro": of_macro,
    "sites": of_sites,
    "threshold": of_threshold,
    "training": of_training,
    "calibration": of_calibration,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    for part in given.parts:
        print(f"{part}\n\n{markdown(list(PARTS[part](given.runs)))}\n", flush=True)


if __name__ == "__main__":
    main()
