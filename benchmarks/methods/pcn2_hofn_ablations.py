"""Out-of-fold figures of a method and its ablations on a real task.

Usage: python -m benchmarks pcn2_hofn_ablations hofn "cohen icu" [--only default no-ims]
"""

import argparse
import time
from typing import Any

import numpy as np

from benchmarks.shared.tasks import TASKS, markdown, set_up
from hilum.cohort.splits import NEVER_SCORED
from hilum.evaluation.paired import Answers
from hilum.methods.registry import method_named
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup


def measured(
    setup: Setup, options: StudyOptions, name: str, changes: dict[str, Any], scored: int = 5
) -> dict[str, Any]:
    """Calibrated figures over the first `scored` folds, and with each input alone."""
    method, cohort = method_named(name), setup.cohort
    fitter = Fitter(
        setup, MethodConfig(method, method.configure(options.preset, changes), options.seed)
    )
    folds = main_folds(cohort, options)
    folds[folds >= scored] = NEVER_SCORED
    started = time.process_time()
    result = cross_validate(fitter, folds, options.split, each_alone=True)
    seconds = (time.process_time() - started) / scored
    fitter.discard_checkpoints()
    cases = np.flatnonzero(folds != NEVER_SCORED)
    labels = cohort.class_indices[cases]
    figures = Answers.likeliest(result.probabilities[cases]).headline(cohort.take(cases), 0)
    alone = {key: auroc(labels, values[cases]) for key, values in result.alone.items()}
    return {
        "AUROC": "{value:.3f} ({low:.2f} to {high:.2f})".format(**figures["auroc"]),
        "Accuracy": figures["accuracy"]["value"],
        "AUROC from one input": ", ".join(f"{key} {value:.3f}" for key, value in alone.items()),
        "CPU seconds a fold": round(seconds),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--only", nargs="+", help="default, or names of ablations")
    parser.add_argument("--scored", type=int, default=5, help="how many of the five folds to run")
    arguments = parser.parse_args()
    variants = {"default": {}, **method_named(arguments.method).ablations}
    setup, options = set_up(arguments.task, no_blank=True)
    for name in arguments.only or variants:
        row = measured(setup, options, arguments.method, dict(variants[name]), arguments.scored)
        print(markdown([{"Variant": name, **row}]), flush=True)


if __name__ == "__main__":
    main()
