"""What the record branch learned: each field's weight, and each class's frequent interactions."""

from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hilum.methods.hofn.record import RecordNetwork
from hilum.prepare.fields import Fields
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.resampling import patient_weights

CANDIDATE_FIELDS = 12
"""A class's interactions are sought among this many fields, those with the largest embeddings."""
HIGH_SHARE = 0.05
"""The share of a case's candidate interactions, the strongest, that count as high in weight."""
SHOWN = 3
BATCH = 256

Rows = list[dict[str, Any]]


def field_weights(
    network: RecordNetwork, fields: Fields, names: list[str], groups: np.ndarray
) -> Rows:
    """Each field's share of |gradient x input| for the likeliest class, averaged over patients."""
    sizes = []
    for batch in _batches(fields, np.arange(len(groups))):
        logits, slopes = network.gradient_times_input(batch)
        likeliest = slopes[np.arange(len(logits)), :, logits.argmax(axis=1)]
        sizes.append(np.abs(likeliest - slopes.mean(axis=2)))
    totals = patient_weights(groups) @ np.concatenate(sizes)
    shares = totals / (totals.sum() or 1)
    return [
        {"field": names[index], "weight": round(float(shares[index]), 4)}
        for index in np.argsort(-shares, kind="stable")
    ]


@torch.no_grad()
def frequent_interactions(
    network: RecordNetwork,
    fields: Fields,
    names: list[str],
    groups: np.ndarray,
    labels: np.ndarray,
    classes: tuple[str, ...],
) -> Rows:
    """Per class and order, the sets of fields that most often push its patients towards it."""
    rows = []
    for label in np.unique(labels):
        cases = np.flatnonzero(labels == label)
        batches = map(network.tensors, _batches(fields, cases))
        embedded = torch.cat([network.embedded(**batch) for batch in batches])
        candidates = embedded.norm(dim=2).mean(dim=0).argsort(descending=True)[:CANDIDATE_FIELDS]
        for order in range(3, min(network.config["highest_order"], len(candidates)) + 1):
            sets = torch.tensor(list(combinations(sorted(candidates.tolist()), order)))
            weights = network.order_weights(order)
            towards = weights[:, label] - weights.mean(dim=1)
            high = torch.cat([_high(part, sets, towards) for part in embedded.split(BATCH)]).numpy()
            patients = np.array([count_patients(groups[cases[column]]) for column in high.T])
            rows += [
                {
                    "class": classes[label],
                    "order": order,
                    "fields": " × ".join(names[field] for field in sets[index]),
                    "patients": int(patients[index]),
                }
                for index in np.argsort(-patients, kind="stable")[:SHOWN]
                if patients[index] >= MIN_PATIENTS
            ]
    return rows


def _high(embedded: Tensor, sets: Tensor, towards: Tensor) -> Tensor:
    """[cases, sets]: whether a set's term in the ANOVA kernel is among its case's highest."""
    terms = embedded[:, sets].prod(dim=2) @ towards
    lowest_high = terms.topk(max(int(HIGH_SHARE * len(sets)), 1), dim=1).values[:, -1:]
    return (terms >= lowest_high) & (terms > 0)


def _batches(fields: Fields, cases: np.ndarray) -> list[Fields]:
    return [
        Fields(**{name: array[batch] for name, array in vars(fields).items()})
        for batch in np.split(cases, range(BATCH, len(cases), BATCH))
    ]
