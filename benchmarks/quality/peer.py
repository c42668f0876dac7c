"""AutoGluon beside `auto` on the same folds by patient, with the same notes and columns.

    python -m venv peer && peer/bin/pip install autogluon.multimodal "autogluon.tabular[all]"
    python -m benchmarks peer peer/bin/python WORK_FOLDER [TASK ...] [--folds N] [--preset NAME]
        [--metric NAME] [--backbone TIMM_NAME] [--seconds N]

The first N of the five folds are scored. A fold whose result is already in the work folder, for
the same cases and settings, is not run again.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import TASKS, data_folder, markdown
from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.stats.class_metrics import auroc
from hilum.tasks.regression import Regression
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import main_folds
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup

ALL_TASKS = TASKS | {"ralo": ("ralo/cases.csv", "extent")}
SCRIPT = Path(__file__).parents[1] / "shared" / "peer_autogluon.py"


def as_table(cohort: Cohort) -> pd.DataFrame:
    columns = cohort.images | cohort.texts | cohort.numbers | cohort.categories
    is_number = isinstance(cohort.task, Regression)
    label = cohort.labels[:, 0] if is_number else cohort.class_indices
    return pd.DataFrame(columns | {"label": label})


def peer_fit(
    given: argparse.Namespace, folder: Path, prepared: Cohort, scored: np.ndarray
) -> dict[str, Any]:
    settings = {key: vars(given)[key] for key in ("preset", "metric", "backbone", "seconds")}
    settings["kind"] = "regression" if isinstance(prepared.task, Regression) else None
    files = {
        "train.csv": as_table(prepared.take(~scored)).to_csv(index=False).encode(),
        "test.csv": as_table(prepared.take(scored)).to_csv(index=False).encode(),
        "settings.json": json.dumps(settings).encode(),
    }
    done = (folder / "result.json").exists()
    if not done or any((folder / name).read_bytes() != text for name, text in files.items()):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_bytes(text)
        subprocess.run([given.python, SCRIPT, folder], stdout=2, check=True)
    return json.loads((folder / "result.json").read_text())


def compare(name: str, given: argparse.Namespace) -> tuple[dict[str, Any], str]:
    """A row of the table, and the peer's versions."""
    table, label = ALL_TASKS[name]
    options = StudyOptions(label=label, no_blank=True)
    with silence():
        setup = Setup.of(data_folder() / table, options)
    cohort, task = setup.cohort, setup.cohort.task
    fitter, dealt = Fitter(setup, MethodConfig.of("auto", options)), main_folds(cohort, options)
    scores, fits = [], []
    for fold in range(given.folds):
        scored = dealt == fold
        fits.append(peer_fit(given, given.work / name / str(fold), setup.prepared, scored))
        with silence():
            scorer = fitter.fit(~scored).scorer
            ours = scorer.probabilities(scorer.prepared(setup.inputs.take(scored)))
        theirs = np.array(fits[-1]["estimates"])
        if isinstance(task, Regression):
            errors = np.array([task.in_units(ours), theirs]) - cohort.labels[scored, 0]
            scores.append(np.abs(errors).mean(axis=1))
        else:
            scores.append([auroc(cohort.class_indices[scored], each) for each in (ours, theirs)])
    stopped = sum(fit["cpu_seconds"] >= given.seconds for fit in fits)
    return {
        "Task": name,
        "Metric": "MAE" if isinstance(task, Regression) else "AUROC",
        "Folds": given.folds,
        "Cases scored": int((dealt < given.folds).sum()),
        **dict(zip(("hilum", "AutoGluon"), np.mean(scores, axis=0), strict=True)),
        "One fit, CPU seconds": round(np.mean([fit["cpu_seconds"] for fit in fits])),
        "Fits that reached the limit": stopped,
    }, fits[0]["versions"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--folds", type=int, default=1)
    parser.add_argument("--preset", default="medium_quality", help="or default")
    parser.add_argument("--metric", help="what AutoGluon selects by, such as roc_auc")
    parser.add_argument("--backbone", help="a timm model in place of the preset's")
    parser.add_argument("--seconds", type=int, default=7200, help="the time limit of one fit")
    given = parser.parse_args()
    rows, versions = zip(*(compare(task, given) for task in given.tasks), strict=True)
    print(markdown(list(rows)))
    backbone = f", with {given.backbone} in place of its own backbone" * bool(given.backbone)
    print(
        f"\nThe same folds by patient, on unblanked images. The peer is {versions[0]}. Its preset "
        f"was `{given.preset}`{backbone}. It selected by {given.metric or 'its default metric'}, "
        f"and its limit was {given.seconds} CPU seconds of training."
    )


if __name__ == "__main__":
    main()
