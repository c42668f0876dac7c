"""The same picture, also resized, mirrored, turned or cropped, under two patients or labels."""

import hashlib

import numpy as np

from hilum.checks.exhibits import exhibit
from hilum.checks.finding import (
    MOST_EXAMPLES,
    PATIENTS,
    Finding,
    Severity,
    patients_in,
    public_patients,
    row_numbers,
)
from hilum.checks.moved_copies import moved_copies
from hilum.checks.neighbours import Neighbours, components
from hilum.checks.survey import ImageSummaries
from hilum.cohort.cases import Cohort
from hilum.features.image_store import ImageStore
from hilum.features.rows import Rows
from hilum.features.spill import disk_backed_concatenate, disk_backed_take
from hilum.tables.cells import counted

NO_PICTURE = -1
COPY_DISTANCE = 0.62
"""Between unit fingerprints: a correlation of 0.8. Different real films lie beyond 0.8."""
MAX_DISTANCE_RATIO = 0.55
"""A copy is this much nearer than the crowd of look-alikes, such as drawings of one template."""


def picture_ids(fingerprints: np.ndarray, miniatures: np.ndarray | None = None) -> np.ndarray:
    """A number per row, the same for copies of a picture; `NO_PICTURE` if blank or absent.

    Mirrored, turned and cropped copies are found only with `miniatures`.
    """
    ids = np.full(len(fingerprints), NO_PICTURE)
    bits = np.ascontiguousarray(fingerprints, np.float16).view(np.uint16)
    shown = np.flatnonzero(bits.any(axis=1))
    if not len(shown):
        return ids
    first_seen: dict[bytes, int] = {}
    twins = [
        first_seen.setdefault(hashlib.sha256(bits[row]).digest(), row) for row in shown.tolist()
    ]
    distinct, twin = np.unique(twins, return_inverse=True)
    near = Neighbours(Rows.of(fingerprints).take(distinct), COPY_DISTANCE)
    pairs, distances = near.starting_in(0, len(distinct))
    pairs = pairs[distances < MAX_DISTANCE_RATIO * near.crowding[pairs].min(axis=1)]
    if miniatures is not None:
        pairs = np.concatenate([pairs, moved_copies(disk_backed_take(miniatures, distinct))])
    ids[shown] = components(len(distinct), pairs)[twin]
    return ids


def matches(
    fingerprints_a: np.ndarray,
    fingerprints_b: np.ndarray,
    miniatures_a: np.ndarray | None = None,
    miniatures_b: np.ndarray | None = None,
) -> np.ndarray:
    """[pairs, 2]: a row of a and a row of b with one picture. Every row with a match appears."""
    miniatures = None
    if miniatures_a is not None and miniatures_b is not None:
        miniatures = disk_backed_concatenate([miniatures_a, miniatures_b])
    ids = picture_ids(disk_backed_concatenate([fingerprints_a, fingerprints_b]), miniatures)
    ids_a, ids_b = np.split(ids, [len(fingerprints_a)])
    both_ways = _first_matches(ids_a, ids_b), _first_matches(ids_b, ids_a)[:, ::-1]
    return np.unique(np.concatenate(both_ways), axis=0)


def _first_matches(ids: np.ndarray, others: np.ndarray) -> np.ndarray:
    known, first = np.unique(others, return_index=True)
    rows = np.flatnonzero(np.isin(ids, known) & (ids != NO_PICTURE))
    return np.stack([rows, first[known.searchsorted(ids[rows])]], axis=1)


def check_duplicates(
    cohort: Cohort, surveys: dict[str, ImageSummaries], image_store: ImageStore
) -> tuple[list[Finding], np.ndarray]:
    """The findings, and the cohort's groups merged wherever patients share a picture."""
    if not surveys:
        return [], cohort.groups
    # A slot is one image cell: column by column, then case by case.
    ids = picture_ids(
        disk_backed_concatenate([survey.fingerprints for survey in surveys.values()]),
        disk_backed_concatenate([survey.miniatures for survey in surveys.values()]),
    )
    means = picture_ids(disk_backed_concatenate([s.mean_fingerprints for s in surveys.values()]))
    ids = components(len(ids), np.concatenate([_first_matches(own, own) for own in (ids, means)]))
    slots = _first_matches(ids, ids)
    cases = slots % len(cohort)
    groups, labels = cohort.groups[cases], cohort.strata[cases]
    two_labels = labels[:, 0] != labels[:, 1]
    two_patients = groups[:, 0] != groups[:, 1]
    merged = components(cohort.groups.max() + 1, groups[two_patients])[cohort.groups]
    kinds = (two_labels, True), (two_patients & ~two_labels, False)
    findings = [
        _finding(cohort, image_store, slots[pairs], conflicting)
        for pairs, conflicting in kinds
        if pairs.any()
    ]
    return findings, np.unique(merged, return_inverse=True)[1]


def _finding(
    cohort: Cohort, image_store: ImageStore, slots: np.ndarray, two_labels: bool
) -> Finding:
    slots = slots[np.argsort(slots[:, 1], kind="stable"), ::-1]
    columns = np.array(list(cohort.images), dtype=object)[slots // len(cohort)]
    cases = slots % len(cohort)
    patients = patients_in(cohort, cases)
    under = f"The same picture stands under two {'labels' if two_labels else 'patients'}"
    shown = cohort.lines[cases[:MOST_EXAMPLES]].tolist()
    examples = "; ".join(f"{one} and {other}" for one, other in shown)
    remedy = "Check these rows against the source, and keep one of each."
    if two_labels:
        remedy = "Find out which label is right, and correct or remove the other row."
    return Finding(
        kind="duplicate-images",
        severity=Severity.ERROR if two_labels else Severity.WARNING,
        columns=sorted(set(columns.ravel())),
        message=f"{under} in {counted(len(slots), 'pair')} of rows, such as {examples}. "
        "A copy may be resized, mirrored, turned or cropped.",
        public_message=f"{under}, which touches {public_patients(patients)}.",
        remedy=f"Training keeps patients who share a picture in one fold. {remedy}",
        effect=patients,
        measure=PATIENTS,
        evidence={
            "rows": row_numbers(cohort, np.unique(cases)),
            "pairs": cohort.lines[cases].tolist(),
            "pictures": [
                exhibit(cohort, image_store, column, case)
                for column, case in zip(
                    columns[:MOST_EXAMPLES].ravel(), cases[:MOST_EXAMPLES].ravel(), strict=True
                )
            ],
        },
    )
