"""PCN2 under its paper's conditions, added one at a time: how much of 99.9% do they explain?

Usage: python -m benchmarks pcn2_conditions [--scored FOLDS]
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.methods.ablations import measured
from benchmarks.shared.tasks import markdown, table_of
from hilum.console import silence
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions

CONDITIONS: dict[str, dict[str, Any]] = {
    "folds by patient, disease names masked": {},
    "folds by row": {"split": "row"},
    "and notes unmasked": {"no_mask": True},
    "and survival kept": {"ignore": (), "keep": ("survival",)},
}


def with_survival(table: Path) -> pd.DataFrame:
    cases = pd.read_csv(table, dtype=str)
    published = pd.read_csv(table.with_name("metadata.csv"), dtype=str).set_index("filename")
    survival = cases["image"].map(lambda path: published["survival"][Path(path).name])
    return cases.assign(survival=survival)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scored", type=int, default=5, help="how many of the five folds to run")
    scored = parser.parse_args().scored
    table = table_of("cohen diagnosis")
    cases = with_survival(table)
    chosen = {"label": "diagnosis", "images": table.parent, "ignore": ("survival",)}
    rows = []
    for name, condition in CONDITIONS.items():
        chosen |= condition
        options = TrainOptions(no_blank=True, **chosen)
        with silence():
            setup = Setup.of(cases, options)
        rows.append({"Conditions": name, **measured(setup, options, "pcn2", {}, scored)})
    print(
        f"{markdown(rows)}\n\nCohen diagnosis, {scored} of five folds, seed 0, images not blanked."
    )


if __name__ == "__main__":
    main()
