"""Whether the figures can be believed: random labels, and the coverage of prediction sets.

python -m benchmarks honesty [random] [coverage]
"""

import sys

import numpy as np
import pandas as pd

import hilum
from benchmarks.shared.tasks import TASKS, markdown, table_of
from hilum.cohort.splits import grouped_folds
from hilum.console import silence

SEEDS = 0, 1, 2


def random_labels() -> list[dict[str, object]]:
    """Ultrasound frames with one random label per patient."""
    path = table_of("pocus")
    table = pd.read_csv(path)[["patient_id", "image"]]
    patients = table.groupby("patient_id").ngroup()
    rows = []
    for seed in SEEDS:
        dealt = np.random.default_rng(seed).choice(["a", "b"], patients.max() + 1)[patients]
        run = hilum.train(table.assign(label=dealt), "label", images=path.parent, seed=seed)
        by_row = run["splits"]["row"]["auroc"]["value"]
        rows.append({"Seed": seed, "By patient": run["auroc"]["value"], "By row": by_row})
    return rows


def coverage() -> list[dict[str, object]]:
    """Each third of the patients gets its sets from a whole `train` on the others."""
    rows = []
    for task in ("cohen diagnosis", "covid-ct", "nih"):
        path, label = table_of(task), TASKS[task][1]
        table = pd.read_csv(path, dtype=str).drop(columns="site", errors="ignore")
        labels, patients = (pd.factorize(table[name])[0] for name in (label, "patient_id"))
        folds = grouped_folds(labels, patients, 3, seed=0)
        sets = pd.concat(
            hilum.train(table[folds != fold], label, images=path.parent, no_blank=True).predict(
                table[folds == fold], images=path.parent
            )["prediction_set"]
            for fold in range(3)
        ).sort_index()
        for name, cases in table.groupby(label):
            members = sets[cases.index].str.split("|")
            count = cases["patient_id"].nunique()
            rows.append(
                {
                    "Task": task,
                    "Class": name,
                    "Covered": float(np.mean([name in held for held in members])),
                    "Sampling error, 95%": float(1.96 * np.sqrt(0.9 * 0.1 / count)),
                    "Mean set size": float(members.str.len().mean()),
                }
            )
    return rows


if __name__ == "__main__":
    checks = {"random": random_labels, "coverage": coverage}
    with silence():
        for check in sys.argv[1:] or checks:
            print(markdown(checks[check]()), end="\n\n", flush=True)
