"""AutoGluon beside `auto` on the same folds by patient, with the same notes and columns.

    python -m venv peer && peer/bin/pip install autogluon.multimodal "autogluon.tabular[all]"
    python -m benchmarks peer peer/bin/python WORK_FOLDER [TASK ...] [--folds N]

The first N of the five folds are scored. A fold whose result is already in the work folder is
not run again.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import TASKS, markdown, set_up
from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import main_folds

TIME_LIMIT = 3600
"""Seconds for one fit: long enough that AutoGluon stops by itself."""


def as_table(cohort: Cohort) -> pd.DataFrame:
    columns = cohort.images | cohort.texts | cohort.numbers | cohort.categories
    return pd.DataFrame(columns | {"label": cohort.class_indices})


def peer_fit(python: str, folder: Path, prepared: Cohort, scored: np.ndarray) -> dict[str, Any]:
    if not (folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        as_table(prepared.take(~scored)).to_csv(folder / "train.csv", index=False)
        as_table(prepared.take(scored)).to_csv(folder / "test.csv", index=False)
        script = Path(__file__).parents[1] / "shared" / "peer_autogluon.py"
        subprocess.run([python, script, folder, str(TIME_LIMIT)], check=True)
    return json.loads((folder / "result.json").read_text())


def compare(task: str, python: str, work: Path, folds: int) -> dict[str, Any]:
    setup, options = set_up(task, no_blank=True)
    fitter, dealt = (
        Fitter(setup, MethodConfig.of("auto", options)),
        main_folds(setup.cohort, options),
    )
    labels, ours, theirs = [], [], []
    for fold in range(folds):
        scored = dealt == fold
        with silence():
            scorer = fitter.fit(~scored).scorer
            ours.append(scorer.probabilities(scorer.prepared(setup.inputs.take(scored))))
        prepared = scorer.preparation.apply(setup.cohort)
        theirs.append(peer_fit(python, work / task / str(fold), prepared, scored))
        labels.append(setup.cohort.class_indices[scored])
    return {
        "Task": task,
        "Folds": folds,
        "Cases scored": sum(map(len, labels)),
        "hilum": np.mean([auroc(*fold) for fold in zip(labels, ours, strict=True)]),
        "AutoGluon": np.mean(
            [
                auroc(truth, np.array(fit["probabilities"]))
                for truth, fit in zip(labels, theirs, strict=True)
            ]
        ),
        "One fit, processor seconds": round(np.mean([fit["processor_seconds"] for fit in theirs])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--folds", type=int, default=1)
    given = parser.parse_args()
    print(markdown([compare(task, given.python, given.work, given.folds) for task in given.tasks]))


if __name__ == "__main__":
    main()
