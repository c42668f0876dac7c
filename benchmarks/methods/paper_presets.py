"""One fit of a method's `--preset paper` to real data, with its size and cost.

Usage: python -m benchmarks paper_presets METHOD [MINUTES] [--task TASK]

MINUTES caps the training, which then ends with the epoch in progress. MARPDA moves
from pneumonia to covid; the others are scored on the first of five folds by patient.
"""

import argparse
import math
import resource
import time
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.shared.adapt_pairs import PAPER_PAIRS, Pair, domain, figures
from benchmarks.shared.tasks import TASKS, markdown, set_up
from hilum.cohort.splits import NEVER_SCORED
from hilum.console import silence
from hilum.evaluation.paired import Answers
from hilum.methods.registry import method_named
from hilum.training.loop import Loop
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds
from hilum.workflows.adapt.fit import source_model


def one_fold(method: str, task: str) -> dict[str, Any]:
    setup, options = set_up(task, preset="paper", no_blank=True)
    fitter = Fitter(setup, MethodConfig.of(method, options))
    folds = main_folds(setup.cohort, options)
    folds[folds > 0] = NEVER_SCORED
    probabilities = cross_validate(fitter, folds).probabilities[folds == 0]
    fitter.discard_checkpoints()
    found = Answers.likeliest(probabilities).headline(setup.cohort.take(folds == 0), 0)
    return {
        "Scored on": f"{task}, one fold of five ({len(probabilities)} cases)",
        "AUROC": "{value:.3f} ({low:.2f} to {high:.2f})".format(**found["auroc"]),
        "Accuracy": found["accuracy"]["value"],
    }


def one_move(method: str) -> dict[str, Any]:
    source, target = PAPER_PAIRS[0]
    pair = Pair.of(domain(source), domain(target), method=method, preset="paper", no_blank=True)
    model, _ = source_model(pair.fitter, pair.inputs)
    pair.fitter.discard_checkpoints()
    return {"Scored on": f"{source} to {target}", **figures(model, pair)}


def main(method: str, minutes: float, task: str) -> None:
    run, loops = Loop.run, []

    def capped(loop: Loop, *_: object) -> np.ndarray:
        loops.append(loop)
        return run(loop, None, time.monotonic() + 60 * minutes)

    with silence(), mock.patch.object(Loop, "run", capped):
        scores = one_move(method) if method_named(method).aligns else one_fold(method, task)
    loop = loops[-1]
    row = {
        "Method": method,
        **scores,
        "Epochs": f"{loop.epoch} of {loop.settings.epochs}",
        "Trained parameters": f"{loop.history().trained_parameters:,}",
        "CPU minutes": f"{time.process_time() / 60:.1f}",
        "Peak memory, GB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f}",
    }
    cap = f" Training was capped at {minutes:g} minutes." if loop.out_of_time else ""
    print(f"{markdown([row])}\n\nOne fit with `--preset paper`, seed 0, images not blanked.{cap}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("minutes", nargs="?", type=float, default=math.inf)
    parser.add_argument("--task", choices=TASKS, default="cohen diagnosis")
    main(**vars(parser.parse_args()))
