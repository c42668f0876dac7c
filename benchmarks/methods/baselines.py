"""The baselines beside hofn and auto, on the same folds by patient.

Usage: python -m benchmarks baselines TASK [--scored FOLDS] [--preset paper]
"""

import argparse

from benchmarks.methods.ablations import measured, summarised
from benchmarks.shared.tasks import TASKS, markdown, set_up

METHODS = ["auto", "hofn", "logistic", "svm", "tree", "forest", "mlp", "wide-deep", "deepfm"]
SEEDS = 3


def main(task: str, scored: int, preset: str) -> None:
    setup, options = set_up(task, preset=preset, no_blank=True)
    seeded = [options.model_copy(update={"seed": seed}) for seed in range(SEEDS)]
    rows = []
    for method in METHODS:
        runs = [measured(setup, each, method, {}, scored) for each in seeded]
        rows.append({"Method": method, **summarised(runs)})
    print(
        f"{markdown(rows)}\n\n{task}: {scored} of five folds by patient. Means over {SEEDS} seeds, "
        "each with its own folds, which all methods share."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--scored", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--preset", default="default")
    main(**vars(parser.parse_args()))
