"""MARPDA, its baselines and its ablations between the two domains of its paper.

Each network is scored as it was trained, as with `adapt --no-guard`.
Usage: HILUM_TEST_DATA=... python -m benchmarks marpda [--blank] [--source SOURCE] [RUN ...]
"""

import argparse
from typing import Any

import numpy as np

from benchmarks.shared.adapt_pairs import PAPER_PAIRS, Pair, domain, figures
from benchmarks.shared.tasks import markdown
from hilum.console import silence
from hilum.methods.marpda import ABLATIONS
from hilum.methods.marpda.domains import Domains
from hilum.workflows.adapt.fit import source_model

SEEDS = 3


def share_the_noise() -> None:
    """The runs of one direction and seed make the same noisy copies, so they are encoded once."""
    make, made = Domains.noisy_maps, {}

    def once(self: Domains, inputs: Any, cases: np.ndarray, *rest: Any) -> list[np.ndarray]:
        if not len(cases):
            return []
        if cases.tobytes() not in made:
            made.clear()
            made[cases.tobytes()] = make(self, inputs, cases, *rest)
        return made[cases.tobytes()]

    Domains.noisy_maps = once


def measure(source: str, target: str, **options: Any) -> dict[str, float]:
    pair = Pair.of(domain(source), domain(target), method="marpda", **options)
    model, fit = source_model(pair.fitter, pair.inputs)
    pair.fitter.discard_checkpoints()
    weights = {row["class"]: row["weight"] for rows in fit.tables.values() for row in rows}
    return figures(model, pair) | {
        "Called positive": float(model.score(pair.inputs).predictions.mean()),
        "Weight of positives": weights.get("positive", 1.0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["marpda", *ABLATIONS])
    parser.add_argument("--blank", action="store_true", help="blank images, as by default")
    parser.add_argument("--source", choices=dict(PAPER_PAIRS), help="run one direction only")
    arguments = parser.parse_args()
    share_the_noise()
    rows = []
    for source, target in PAPER_PAIRS:
        if arguments.source not in (None, source):
            continue
        results: dict[str, list[dict[str, float]]] = {run: [] for run in arguments.runs}
        for seed in range(SEEDS):
            for run, seeds in results.items():
                settings = {} if run == "marpda" else ABLATIONS[run]
                options = {"settings": settings, "seed": seed, "no_blank": not arguments.blank}
                with silence():
                    seeds.append(measure(source, target, **options))
        for run, seeds in results.items():
            means = {key: float(np.mean([each[key] for each in seeds])) for key in seeds[0]}
            spread = ", ".join(f"{each['F1']:.2f}" for each in seeds)
            rows.append(
                {"Move": f"{source} to {target}", "Run": run, **means, "F1 by seed": spread}
            )
    print(
        f"{markdown(rows)}\n\nMeans of {SEEDS} seeds, as with `adapt --no-guard`, images "
        f"{'' if arguments.blank else 'not '}blanked. The weight is that of the source's "
        "positive cases, where the mean of all its cases is 1."
    )


if __name__ == "__main__":
    main()
