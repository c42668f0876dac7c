"""The accuracy lost to the mildest three steps of each corruption, on a fifth of the patients.

Usage: python -m benchmarks robustness TABLE LABEL [--method NAME] [--images-only] [--out PAGE]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import hilum
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.splits import by_patient
from hilum.evaluation.wording import with_interval

MILD_STEPS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("label")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--images-only", action="store_true", help="Score without other inputs.")
    parser.add_argument("--out", type=Path, help="Write the report to this HTML file.")
    given = parser.parse_args()
    cohort = read_training(given.table, TableOptions(label=given.label)).cohort
    table = pd.read_csv(given.table, dtype=str, keep_default_na=False).iloc[cohort.rows]
    held_out = by_patient(cohort, 5, seed=0) == 0
    others = [*cohort.texts, *cohort.numbers, *cohort.categories] if given.images_only else []
    shared = {"label": given.label, "images": given.table.parent}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model"
        hilum.train(table[~held_out], out=model, method=given.method, folds=2, **shared)
        scored = table[held_out].drop(columns=others)
        evaluation = hilum.evaluate(model, scored, robustness=True, out=given.out, **shared)
    print(evaluation, end="\n\n")
    mild = [row for row in evaluation["robustness"]["corrupted"] if row["step"] <= MILD_STEPS]
    for name in dict.fromkeys(row["corruption"] for row in mild):
        losses = [row["lost"]["accuracy"] for row in mild if row["corruption"] == name]
        worst = max(losses, key=lambda loss: loss["value"])
        print(f"Most accuracy lost to mild {name}: {with_interval(worst, 3)}")


if __name__ == "__main__":
    main()
