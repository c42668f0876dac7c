"""`adapt` with `auto` on real pairs of sites: what it gains, and that it does no harm.

Usage: HILUM_TEST_DATA=... python -m benchmarks adapt [--blank] [gains|harm]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd

from benchmarks.shared.adapt_pairs import Pair, domain, figures, table
from benchmarks.shared.tasks import markdown
from hilum.adaptation.transfer import Transfer
from hilum.console import silence
from hilum.workflows.adapt.fit import source_model

DOMAINS = ("pneumonia", "covid", "nih")


def pairs() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    for source, target in permutations(DOMAINS, 2):
        yield f"{source} to {target}", domain(source), domain(target)
    sets = {
        "cohen": table("cohen/diagnosis.csv", "diagnosis"),
        "pocus": table("pocus/cases.csv"),
        "nih": table("nih/cases.csv"),
        "covid-ct": table("covid-ct/cases.csv"),
    }
    for name, site in (("cohen", "Italy"), ("cohen", "Spain"), ("cohen", "UK"), ("pocus", 18)):
        left_out = sets[name]["site"] == site
        yield f"{name}, site {site}", sets[name][~left_out], sets[name][left_out]
    for (name, frame), seed in product(sets.items(), range(3)):
        half = frame["patient_id"].drop_duplicates().sample(frac=0.5, random_state=seed)
        first = frame["patient_id"].isin(half)
        yield f"{name}, no shift, seed {seed}", frame[first], frame[~first]


def gains(no_blank: bool) -> Iterator[dict[str, object]]:
    """Cells are F1 / balanced accuracy. The shares given are the true ones, to one decimal."""
    for name, source, target in pairs():
        pair = Pair.of(source, target, no_blank=no_blank)
        # A source may have too few patients of a class to learn it.
        pair = replace(pair, target=pair.target.take(pair.target.class_indices >= 0))
        model, _ = source_model(pair.fitter, None)
        tenths = np.round(
            np.bincount(pair.target.class_indices, minlength=len(model.classes)) / len(pair.target),
            1,
        )
        given = dict(zip(model.classes, tenths / tenths.sum(), strict=True))
        free, told = (Transfer.of(model, pair.inputs, shares) for shares in (None, given))
        before, *after = (
            figures(each, pair) for each in (model, free.adapted.model, told.adapted.model)
        )
        cells = [f"{each['F1']:.3f} / {each['Balanced accuracy']:.3f}" for each in (before, *after)]
        yield {
            "pair": name,
            "AUROC": before["AUROC"],
            **dict(zip(("before", "no option", "--prevalence"), cells, strict=True)),
            "outcome": free.adapted.outcome.value,
            "warned": any(distance.foreign for distance in free.before.distances.values()),
        }


def harm(no_blank: bool) -> Iterator[dict[str, object]]:
    """Targets of one class, pure or with 2% of the other. Only "groups" changes the model."""
    random = np.random.default_rng(0)
    for source, target in permutations(DOMAINS, 2):
        pair = Pair.of(domain(source), domain(target), no_blank=no_blank)
        model, _ = source_model(pair.fitter, None)
        outcomes: Counter[str] = Counter()
        for label, size, stray in product((0, 1), (400, 200, 100, 50), (0, 0.02)):
            own = random.permutation(np.flatnonzero(pair.target.class_indices == label))[:size]
            others = random.permutation(np.flatnonzero(pair.target.class_indices != label))
            drawn = pair.target.take(np.append(own, others[: round(stray * len(own))]))
            outcomes[
                Transfer.of(model, replace(pair, target=drawn).inputs, None).adapted.outcome
            ] += 1
        counts = {name: outcomes[name] for name in ("alike", "no-groups", "groups")}
        yield {"pair": f"{source} to {target}", **counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["gains", "harm"], default="gains")
    parser.add_argument("--blank", action="store_true", help="blank telling margins, as by default")
    arguments = parser.parse_args()
    with silence():
        print(markdown(list({"gains": gains, "harm": harm}[arguments.part](not arguments.blank))))


if __name__ == "__main__":
    main()
