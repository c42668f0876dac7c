"""`demo`: the whole job on a simulated cohort."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hilum.console import say, silence
from hilum.errors import HilumError
from hilum.evaluation.verdict.study import study_verdict
from hilum.evaluation.wording import METRIC_NAMES, with_interval
from hilum.files import check_writable
from hilum.model.folder import REPORT
from hilum.outputs import check_outside_models
from hilum.workflows.predict import predict
from hilum.workflows.results import Training
from hilum.workflows.simulate import LABEL, simulate
from hilum.workflows.simulate_outcomes import simulate_outcomes
from hilum.workflows.train import train

FOLDER = "hilum-demo"
SIMULATED = "The cohort is simulated, so these metrics are no evidence of accuracy."


def demo(out: str | os.PathLike[str] | None = None) -> Training:
    """Simulates a cohort, trains on it, predicts for new cases, and shows each kind of outcome.

    Parameters
    ----------
    out
        A new or empty folder; hilum-demo by default.

    Returns
    -------
    Training
        As `train` gives it. Simulated data is no evidence of accuracy.

    Examples
    --------
    >>> training = hilum.demo("demo")  # doctest: +SKIP
    >>> hilum.demo("model")
    Traceback (most recent call last):
    hilum.errors.HilumError: model is not an empty folder. Choose another --out.
    """
    names = (Path(FOLDER if number == 1 else f"{FOLDER}-{number}") for number in count(1))
    folder = Path(out) if out else next(name for name in names if not name.exists())
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise HilumError(f"{folder} is not an empty folder. Choose another --out.")
    check_writable(folder)
    check_outside_models(folder)
    say(f"Making a simulated cohort in {folder}.")
    cases, new = simulate(folder), simulate(folder, patients=20, seed=1, name="new")
    training = train(cases, LABEL)
    marked = training.metrics.plus(unsafe=[*training.metrics.unsafe, SIMULATED])
    training = replace(training, metrics=marked.plus(**study_verdict(marked)))
    training.write(folder / "model")
    predict(training.model, new, folder / "predictions.csv")
    say(f"Simulated tables: {cases} and {new}\nPredictions: {folder / 'predictions.csv'}")
    say(f"Report: {folder / 'model' / REPORT}")
    say("The same patients with each other kind of outcome, also simulated:")
    for table, options in simulate_outcomes(cases):
        say(_other_outcome(table, options))
    return training


def _other_outcome(table: Path, options: dict[str, Any]) -> str:
    """Trains on it, and gives the command that does the same, with the score."""
    with silence():
        metrics = train(table, **options).metrics
    flags = [
        f"--{name.replace('_', '-')} {','.join(map(str, np.atleast_1d(value)))}"
        for name, value in options.items()
    ]
    score = f"{METRIC_NAMES[metrics.compared[0]]} {with_interval(metrics[metrics.compared[0]])}"
    command = f"hilum train {table} {' '.join(flags)} --out {table.with_suffix('')}"
    return f"  {command}\n    {metrics.task}: {score}"
