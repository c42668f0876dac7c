"""How often `compare` would call one network different from itself, with and without its seeds.

    python -m benchmarks seeds TABLE LABEL [--method mlp] [--seeds 12] [--ignore COLUMN ...]

The network is cross-validated on the same folds with each seed. Every two seeds are then compared
alone, and every two disjoint sets of three as `compare` does. The right share is 5% at most.
"""

import argparse
from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence
from hilum.evaluation.paired import Answers, difference
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds
from hilum.validation.setup import Setup
from hilum.workflows.compare.options import NETWORK_SEEDS
from hilum.workflows.options import TrainOptions

PAIRS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("label")
    parser.add_argument("--method", default="mlp")
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--ignore", nargs="*", default=[])
    given = parser.parse_args()
    options = TrainOptions(label=given.label, ignore=given.ignore)
    with silence():
        setup, config = (
            Setup.of(data_folder() / given.table, options),
            MethodConfig.of(given.method, options),
        )
        folds, answers = main_folds(setup.cohort, options), []
        for seed in range(given.seeds):
            fitter = Fitter(setup, replace(config, seed=seed))
            answers.append(Answers.likeliest(cross_validate(fitter, folds).probabilities))
            fitter.discard_checkpoints()
    rows = []
    for count in (1, NETWORK_SEEDS):
        sets = list(combinations(range(given.seeds), count))
        pairs = [pair for pair in combinations(sets, 2) if set(pair[0]).isdisjoint(pair[1])]
        found = [
            difference(
                *([answers[seed] for seed in side] for side in pairs[k]), setup.cohort, ["auroc"], 0
            )["auroc"]
            for k in np.random.default_rng(0).permutation(len(pairs))[:PAIRS]
        ]
        rows.append(
            {
                "Seeds a run": count,
                "Pairs": len(found),
                "Called different": np.mean([not each.low <= 0 <= each.high for each in found]),
                "Width": np.mean([each.high - each.low for each in found]),
            }
        )
    print(markdown(rows))


if __name__ == "__main__":
    main()
