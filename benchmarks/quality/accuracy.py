"""`auto` on the six tasks: three seeds, folds by patient and by site.

python -m benchmarks accuracy [--preset fast|best] [--blank] [TASK ...]
"""

import argparse
import time

import numpy as np

from benchmarks.shared.tasks import TASKS, markdown, set_up
from hilum.cohort.splits import by_site
from hilum.console import silence
from hilum.evaluation import sites
from hilum.stats.resampling import Sample
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds

SEEDS = 0, 1, 2


def measure(task: str, seed: int, preset: str, blank: bool) -> dict[str, float]:
    setup, options = set_up(task, seed=seed, preset=preset, no_blank=not blank)
    cohort, fitter = setup.cohort, Fitter(setup, MethodConfig.of("auto", options))
    fitter.fit(np.ones(len(cohort), bool))  # Fills the cache.
    started = time.process_time()
    probabilities = cross_validate(fitter, main_folds(cohort, options)).probabilities
    seconds = time.process_time() - started
    scores = cohort.task.metrics(
        cohort.labels, probabilities, probabilities.argmax(axis=1), Sample(cohort.groups)
    )
    elsewhere = cross_validate(fitter, by_site(cohort, options.folds), "site").probabilities
    scored = ~np.isnan(elsewhere[:, 0])
    within = None
    if scored.any():
        within = sites.by_site(cohort.take(scored), elsewhere[scored], seed)["auroc"]["value"]
    return {
        "AUROC": scores["auroc"]["value"],
        "Balanced accuracy": scores["balanced_accuracy"]["value"],
        "Calibration error": scores["calibration_error"]["value"],
        "AUROC by site": np.nan if within is None else within,
        "Seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--preset", default="default")
    parser.add_argument("--blank", action="store_true")
    given = parser.parse_args()
    rows = []
    for task in given.tasks:
        with silence():
            runs = [measure(task, seed, given.preset, given.blank) for seed in SEEDS]
        means = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
        rows.append({"Task": task, **means, "Seconds": f"{means['Seconds']:.1f}"})
    mean = float(np.mean([row["AUROC"] for row in rows]))
    rows.append(dict.fromkeys(rows[0], "") | {"Task": "mean", "AUROC": mean})
    print(markdown(rows).replace(" nan ", " "))
    print(
        f"\nThe preset is {given.preset}, {'with' if given.blank else 'without'} blanking. Each "
        f"metric is the mean of {len(SEEDS)} seeds, with five folds by patient or by site. Seconds "
        "are the CPU time of one validation by patient, with features cached."
    )


if __name__ == "__main__":
    main()
