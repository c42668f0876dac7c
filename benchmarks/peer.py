"""AutoGluon beside `auto` on the first of the same five folds, with the same notes and columns.

    python -m venv peer && peer/bin/pip install autogluon.multimodal "autogluon.tabular[all]"
    python benchmarks/peer.py peer/bin/python WORK_FOLDER [--time-limit SECONDS] [TASK ...]

A task whose result is already in the work folder is not run again.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from tasks import TASKS, markdown, set_up

from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.evaluation.metrics import auroc
from hilum.workflows.fitting import Fitter, Recipe
from hilum.workflows.validation import main_folds


def as_table(cohort: Cohort) -> pd.DataFrame:
    columns = cohort.images | cohort.texts | cohort.numbers | cohort.categories
    return pd.DataFrame(columns | {"label": cohort.labels})


def compare(task: str, python: str, folder: Path, time_limit: int) -> dict[str, object]:
    setup, options = set_up(task, no_blank=True)
    scored = main_folds(setup.cohort, options) == 0
    with silence():
        scorer = Fitter(setup, Recipe.of("auto", options)).fit(~scored).scorer
        ours = scorer.probabilities(scorer.prepared(setup.inputs.take(scored)))
    if not (folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        prepared = scorer.preparation.apply(setup.cohort)
        as_table(prepared.take(~scored)).to_csv(folder / "train.csv", index=False)
        as_table(prepared.take(scored)).to_csv(folder / "test.csv", index=False)
        script = Path(__file__).with_name("peer_autogluon.py")
        subprocess.run([python, script, folder, str(time_limit)], check=True)
    result = json.loads((folder / "result.json").read_text())
    labels = setup.cohort.labels[scored]
    return {
        "Task": task,
        "Cases scored": len(labels),
        "hilum": auroc(labels, ours),
        "AutoGluon": auroc(labels, np.array(result["probabilities"])),
        "Its fit, processor seconds": round(result["processor_seconds"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--time-limit", type=int, default=3600)
    given = parser.parse_args()
    rows = [
        compare(task, given.python, given.work / task, given.time_limit) for task in given.tasks
    ]
    print(markdown(rows))
    print(pd.DataFrame(rows)[["hilum", "AutoGluon"]].mean().round(3).to_string())


if __name__ == "__main__":
    main()
