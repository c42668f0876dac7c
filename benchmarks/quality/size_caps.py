"""What `auto` loses on long tables, by fitting ridge in parts and each tree to some of the rows.

python -m benchmarks size_caps
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence
from hilum.methods import ridge
from hilum.methods.auto import AutoSettings, trees
from hilum.methods.auto.experts import ExpertData, fit_experts
from hilum.methods.auto.fit import feature_sources
from hilum.validation.folds import main_folds
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup

UNLIMITED = 10**9


def sketch(rank: int) -> AbstractContextManager[Any]:
    """One fit to all cases, on the directions that a randomised range finder gives."""
    exact = ridge._left_singular

    def sketched(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probes = np.random.default_rng(0).standard_normal((len(design), rank), np.float32)
        return exact(design @ np.linalg.qr(design.T @ probes)[0])

    return patch.multiple(ridge, _left_singular=sketched, LARGEST_GRAM=UNLIMITED)


RIDGE = {
    "exact": patch.object(ridge, "LARGEST_GRAM", UNLIMITED),
    f"parts of at most {ridge.LARGEST_GRAM:,} cases (default)": nullcontext(),
    "a sketch of rank 1,000": sketch(1000),
    "parts of at most 300 cases": patch.object(ridge, "LARGEST_GRAM", 300),
    "a sketch of rank 200": sketch(200),
}
TREES = {
    "every row": patch.object(trees, "ROWS_PER_TREE", UNLIMITED),
    "1,000 rows for each tree": patch.object(trees, "ROWS_PER_TREE", 1000),
    "250 rows for each tree": patch.object(trees, "ROWS_PER_TREE", 250),
}


def compared(
    table: str, options: StudyOptions, kind: str, variants: dict[str, AbstractContextManager[Any]]
) -> Iterator[dict[str, Any]]:
    """The trees on the fields, or ridge on the image."""
    with silence():
        setup = Setup.of(data_folder() / table, options)
    cohort, folds, settings = setup.cohort, main_folds(setup.cohort, options), AutoSettings()
    scores, seconds = {name: [] for name in variants}, dict.fromkeys(variants, 0.0)
    for scored in (folds == fold for fold in np.unique(folds)):
        sources = feature_sources(setup.inputs.take(~scored), settings)
        source = next(source for source in sources if source.kind == kind)
        rows, _ = source.rows(setup.inputs)
        data = ExpertData(cohort.task, rows, cohort.labels, cohort.groups).take(~scored)
        count = settings.trees if kind == "fields" else 0
        for name, variant in variants.items():
            started = time.process_time()
            with variant:
                *_, (last, _) = fit_experts(data, embedding=not count, trees=count, seed=0)
            seconds[name] += (time.process_time() - started) / options.folds
            truth = cohort.task.encoded(cohort.labels[scored])
            scores[name].append(roc_auc_score(truth, rows.take(scored).apply(last.head)))
    for name in variants:
        yield {
            "Table": f"{table.removesuffix('.csv')}, {(folds > 0).sum():,} training cases",
            "Head": "trees" if kind == "fields" else "ridge",
            "Fit": name,
            "Mean AUROC": f"{np.mean(scores[name]):.4f}",
            "CPU seconds": f"{seconds[name]:.1f}",
        }


def main() -> None:
    films = StudyOptions(label="findings")
    records = StudyOptions(label="death", ignore="d.time")
    rows = [
        *compared("nih14/cases.csv", films, "image", RIDGE),
        *compared("survival/support.csv", records, "fields", TREES),
    ]
    print(markdown(rows))
    print(
        "\nEach head alone, as the mean of five folds by patient. The smaller limits stand in for "
        "a longer table: parts of 300 divide these cases as the default divides 10,000, and 250 "
        f"rows are the share that the default of {trees.ROWS_PER_TREE:,} is of 100,000."
    )


if __name__ == "__main__":
    main()
