"""`auto` on findings, grades, a number and survival: folds by patient, the mean of three seeds."""

import argparse
import time
from dataclasses import replace
from typing import Any

import numpy as np

import hilum
from benchmarks.shared.tasks import data_folder, markdown
from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.stats.class_metrics import auroc
from hilum.stats.resampling import Sample
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions

GRADES = "Mild", "Regular", "Severe", "Critically ill"
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "nih14": ("nih14/cases.csv", {"label": "findings"}),
    "ralo": ("ralo/cases.csv", {"label": "extent"}),
    "support": ("survival/support.csv", {"label": "death", "follow_up": "d.time"}),
    "ncctg": ("survival/ncctg_lung.csv", {"label": "status", "follow_up": "time"}),
    "ictcf": ("ictcf/severity.csv", {"label": "Morbidity", "order": GRADES}),
}
SHOWN = "auroc", "sensitivity", "balanced_accuracy", "weighted_kappa", "mae", "coverage", "c_index"


def measure(name: str, seed: int, apart: bool) -> dict[str, float]:
    table, given = TASKS[name]
    options = TrainOptions(**given, seed=seed)
    setup = Setup.of(data_folder() / table, options)
    cohort, config = setup.cohort, MethodConfig.of("auto", options)
    folds = main_folds(cohort, options)
    found = cross_validate(Fitter(setup, config), folds, deciding=options)
    answers = found.probabilities, found.predictions
    metrics = cohort.task.metrics(cohort.labels, *answers, Sample(cohort.groups))
    scores = {key: metrics[key]["value"] for key in SHOWN if key in metrics}
    if apart and cohort.task.independent:
        each = [_alone(setup, asked, config, folds) for asked in cohort.questions()]
        scores["auroc, a model per finding"] = float(np.mean(each))
    return scores


def _alone(setup: Setup, asked: Cohort, config: MethodConfig, folds: np.ndarray) -> float:
    own = replace(setup, cohort=asked, inputs=replace(setup.inputs, cohort=asked))
    return auroc(asked.class_indices, cross_validate(Fitter(own, config), folds).probabilities)


def time_over_one_finding() -> float:
    """With the features of both in the cache."""
    seconds = {}
    for finding in (None, "Effusion") * 2:
        started = time.perf_counter()
        hilum.train(data_folder() / TASKS["nih14"][0], "findings", finding=finding)
        seconds[finding] = time.perf_counter() - started
    return seconds[None] / seconds["Effusion"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--apart", action="store_true", help="also fit a model per finding")
    parser.add_argument("--time", action="store_true", help="time 14 findings over one")
    given = parser.parse_args()
    with silence():
        if given.time:
            print(f"14 findings over one: {time_over_one_finding():.2f}")
            return
        for name in given.tasks:
            runs = [measure(name, seed, given.apart) for seed in range(given.seeds)]
            means = {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
            print(markdown([{"Task": name, **means}]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
