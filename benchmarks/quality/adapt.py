"""`adapt` with `auto` on real pairs of sites: what it gains, and that it does no harm.

Usage: HILUM_TEST_DATA=... python -m benchmarks adapt [--no-blank] [gains|labels|harm]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.shared.adapt_pairs import Pair, domain, figures, table
from benchmarks.shared.tasks import data_folder, markdown
from hilum.adaptation.refit import Refitter
from hilum.adaptation.transfer import Transfer
from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.methods.protocol import Run
from hilum.model.model import Model
from hilum.privacy import enough_patients
from hilum.probability import softmax
from hilum.workflows.adapt.fit import source_model

DOMAINS = ("pneumonia", "covid", "nih")


LABELS = 20, 40, 80
FEWEST_SCORED = 15
"""Patients that must be left to score a fit."""


def pairs(splits: int) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    hospitals = pd.read_csv(data_folder() / "aiforcovid/cases.csv")
    hospitals = hospitals.rename(columns={"Prognosis": "label"})
    for name in sorted(set(site := hospitals.pop("Hospital"))):
        yield f"aiforcovid, hospital {name}", hospitals[site != name], hospitals[site == name]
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
    for (name, frame), seed in product(sets.items(), range(splits)):
        half = frame["patient_id"].drop_duplicates().sample(frac=0.5, random_state=seed)
        first = frame["patient_id"].isin(half)
        yield f"{name}, no shift, seed {seed}", frame[first], frame[~first]


def fitted(no_blank: bool, splits: int) -> Iterator[tuple[str, Pair, Model]]:
    for name, source, target in pairs(splits):
        # These hospitals give the two in units of their own.
        accepted = [column for column in ("CRP", "PCT") if column in target]
        pair = Pair.of(source, target, no_blank=no_blank, accept=accepted)
        # A source may have too few patients of a class to learn it.
        pair = replace(pair, target=pair.target.take(pair.target.class_indices >= 0))
        yield name, pair, source_model(pair.fitter, None)[0]


def gains(no_blank: bool, splits: int) -> Iterator[dict[str, object]]:
    """Cells are F1 / balanced accuracy. The prevalence given is the true one, to one decimal."""
    for name, pair, model in fitted(no_blank, splits):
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
            "least gain": min(each["Balanced accuracy"] for each in after)
            - before["Balanced accuracy"],
            "outcome": free.adapted.outcome.value,
            "warned": any(distance.foreign for distance in free.before.distances.values()),
        }


def labels(no_blank: bool, splits: int) -> Iterator[dict[str, object]]:
    """Cells are the AUROC of source / local / adapted, and adapted less the better of those.

    Each is a mean over three draws of the labelled patients, on the target's other patients. The
    local model is `auto` on the labelled patients, with the source's masking and blanking.
    """
    margins = []
    for name, pair, model in fitted(no_blank, splits):
        move = Transfer.of(model, pair.inputs, None)
        cohort, inputs = pair.target.take(move.before.scored), move.before.inputs
        refitter, config = Refitter(move.adapted.model, inputs), pair.fitter.config
        row: dict[str, object] = {"pair": name, **dict.fromkeys(map(str, LABELS), "")}
        for count in LABELS:
            found = []
            for seed in range(3):
                if (known := drawn(cohort, count, seed)) is None:
                    continue
                cases = inputs.take(known), cohort.labels[known]
                local = config.method.fit(*cases, config.settings, Run(seed)).predictor
                adapted = refitter.fit(known, cohort.labels, seed).logits
                logits = move.before.logits, local.logits(inputs), adapted
                found.append([auroc(each[~known], cohort.strata[~known]) for each in logits])
            if found:
                means = np.mean(found, axis=0)
                margins.append(means[2] - means[:2].max())
                cells = " / ".join(f"{each:.2f}" for each in means)
                row[str(count)] = f"{cells} ({margins[-1]:+.3f})"
        yield row
    summary = f"mean {np.mean(margins):+.4f}", f"worst {min(margins):+.3f}", f"of {len(margins)}"
    yield {"pair": "all", **dict(zip(map(str, LABELS), summary, strict=True))}


def drawn(cohort: Cohort, count: int, seed: int) -> np.ndarray | None:
    """The cases of random patients, drawn again until `adapt` and `train` would take them."""
    patients, random = np.unique(cohort.groups), np.random.default_rng(seed)
    for _ in range(200 if len(patients) >= count + FEWEST_SCORED else 0):
        known = np.isin(cohort.groups, random.permutation(patients)[:count])
        classes = (cohort.groups[known & (cohort.strata == each)] for each in set(cohort.strata))
        if sum(map(enough_patients, classes)) > 1 and len(set(cohort.strata[~known])) > 1:
            return known
    return None


def auroc(logits: np.ndarray, classes: np.ndarray) -> float:
    scores = softmax(logits)
    return float(np.mean([roc_auc_score(classes == k, scores[:, k]) for k in set(classes)]))


def harm(no_blank: bool, _splits: int) -> Iterator[dict[str, object]]:
    """Targets of one class, pure or with 2% of the other. Only "groups" changes the model."""
    random = np.random.default_rng(0)
    for source, target in permutations(DOMAINS, 2):
        pair = Pair.of(domain(source), domain(target), no_blank=no_blank)
        model, _ = source_model(pair.fitter, None)
        outcomes: Counter[str] = Counter()
        for label, size, stray in product((0, 1), (400, 200, 100, 50), (0, 0.02)):
            own = random.permutation(np.flatnonzero(pair.target.class_indices == label))[:size]
            others = random.permutation(np.flatnonzero(pair.target.class_indices != label))
            cases = pair.target.take(np.append(own, others[: round(stray * len(own))]))
            outcomes[
                Transfer.of(model, replace(pair, target=cases).inputs, None).adapted.outcome
            ] += 1
        counts = {name: outcomes[name] for name in ("alike", "no-groups", "groups")}
        yield {"pair": f"{source} to {target}", **counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"gains": gains, "labels": labels, "harm": harm}
    parser.add_argument("part", nargs="?", choices=list(parts), default="gains")
    parser.add_argument("--no-blank", action="store_true", help="keep the image borders")
    parser.add_argument("--splits", type=int, default=1, help="of each table into like halves")
    arguments = parser.parse_args()
    part = parts[arguments.part]
    with silence():
        rows = list(part(arguments.no_blank, arguments.splits))
    print(f"{markdown(rows)}\n\n{' '.join((part.__doc__ or '').split())}")


if __name__ == "__main__":
    main()
