"""Out-of-fold metrics of a method and its ablations on a real task, over several seeds.

Usage: python -m benchmarks ablations hofn "cohen icu" [--only default no-ims] [--scored FOLDS]
"""

import argparse
import time
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.shared.tasks import TASKS, markdown, set_up
from hilum.cohort.splits import NEVER_SCORED
from hilum.console import silence
from hilum.methods.registry import method_named
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup


def measured(
    setup: Setup,
    options: StudyOptions,
    name: str,
    changes: dict[str, Any],
    scored: int,
    each_alone: bool = False,
) -> dict[str, float]:
    """Metrics of calibrated probabilities over the first `scored` folds."""
    method, cohort = method_named(name), setup.cohort
    fitter = Fitter(
        setup, MethodConfig(method, method.configure(options.preset, changes), options.seed)
    )
    folds = main_folds(cohort, options)
    folds[folds >= scored] = NEVER_SCORED
    started = time.process_time()
    with silence():
        result = cross_validate(fitter, folds, options.split, each_alone=each_alone)
    seconds = (time.process_time() - started) / scored
    fitter.discard_checkpoints()
    cases = folds != NEVER_SCORED
    labels, probabilities = cohort.class_indices[cases], result.probabilities[cases]
    return {
        "AUROC": auroc(labels, probabilities),
        "Accuracy": float(np.mean(probabilities.argmax(axis=1) == labels)),
        **{f"AUROC, {key} only": auroc(labels, each[cases]) for key, each in result.alone.items()},
        "CPU seconds a fold": seconds,
    }


def summarised(runs: list[dict[str, float]]) -> dict[str, Any]:
    """The means over seeds, and each seed's AUROC."""
    row: dict[str, Any] = {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
    row["CPU seconds a fold"] = f"{min(run['CPU seconds a fold'] for run in runs):.1f}"
    return row | {"AUROC by seed": ", ".join(f"{run['AUROC']:.3f}" for run in runs)}


def with_half_the_notes(setup: Setup, seed: int) -> Setup:
    withheld = np.random.default_rng(seed).permutation(len(setup.cohort)) % 2 == 0
    texts = {name: np.where(withheld, "", cells) for name, cells in setup.cohort.texts.items()}
    cohort = replace(setup.cohort, texts=texts)
    return replace(setup, cohort=cohort, inputs=replace(setup.inputs, cohort=cohort))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--only", nargs="+", help="default, or names of ablations")
    parser.add_argument("--scored", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--half-notes", action="store_true", help="withhold half of the notes")
    parser.add_argument("--each-alone", action="store_true", help="also score each input alone")
    parser.add_argument("--blank", action="store_true", help="blank images, as train does")
    given = parser.parse_args()
    variants = {"default": {}, **method_named(given.method).ablations}
    setup, options = set_up(given.task, no_blank=not given.blank)
    studies = [
        (
            with_half_the_notes(setup, seed) if given.half_notes else setup,
            options.model_copy(update={"seed": seed}),
        )
        for seed in range(given.seeds)
    ]
    rows = []
    for name in given.only or variants:
        design = given.method, dict(variants[name]), given.scored, given.each_alone
        runs = [measured(*study, *design) for study in studies]
        rows.append({"Variant": name, **summarised(runs)})
    print(
        f"{markdown(rows)}\n\n{given.method} on {given.task}: {given.scored} of five folds by "
        f"patient, images {'' if given.blank else 'not '}blanked. Means over {given.seeds} seeds, "
        "each with its own folds, which all variants share."
        + " A random half of the cases have no notes, in training and scoring."
        * given.half_notes
    )


if __name__ == "__main__":
    main()
