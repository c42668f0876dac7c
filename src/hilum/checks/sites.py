"""The site predicts the label, or a class comes from one site."""

import numpy as np

from hilum.checks.finding import AUROC, Finding, leak_severity, patients_by_value
from hilum.checks.probe import Probe
from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Role
from hilum.prepare.separation import Splits, class_weights, level_table

ONE_SITE = 0.95
"""The proportion of a class at which it comes from one site."""


def check_sites(cohort: Cohort, seed: int) -> list[Finding]:
    known = cohort.sites != ""
    sites, table = level_table(cohort.sites[known], class_weights(cohort)[known])
    probe = Probe(cohort.class_indices, cohort.groups, known, seed)
    if len(sites) < 2 or not probe.possible:
        return []
    signal = probe.levels(cohort.sites[probe.cases])
    classes = cohort.classes
    confined = _confined_classes(table)
    if not signal.predictive and not confined:
        return []
    what = f"tells {classes[signal.label]} from the rest" if len(classes) > 2 else "gives the label"
    told = [f"The site alone {what} with AUROC {signal.auroc:.2f}."]
    homes = table.argmax(axis=0)
    private = [f"{classes[label]} comes from {sites[homes[label]]!s}." for label in confined]
    public = [f"{classes[label]} comes from one site." for label in confined]
    return [
        Finding(
            kind="site-confounding",
            severity=leak_severity(signal.auroc),
            columns=cohort.schema.names(Role.SITE),
            message=" ".join(told + private),
            public_message=" ".join(told + public),
            remedy=(
                "A model can learn the hospital in place of the disease. Trust the score on sites "
                "left out over the score by patient, and collect every class at every site."
            ),
            effect=signal.auroc,
            measure=AUROC,
            evidence={"sites": patients_by_value(cohort, cohort.sites)},
        )
    ]


def _confined_classes(table: np.ndarray) -> list[int]:
    """From [sites, classes] patients: classes at one site, where the others are more spread."""
    totals = table.sum(axis=0)
    at_home = table.max(axis=0)
    others_there = table.sum(axis=1)[table.argmax(axis=0)] - at_home
    splits = Splits(
        inside=np.tile([True, False], (len(totals), 1)),
        hits=np.stack([at_home, others_there]),
        totals=np.stack([totals, totals.sum() - totals]),
    )
    return splits.significant(splits.shares[0] >= ONE_SITE, tried=len(totals))
