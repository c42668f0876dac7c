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
OF_STRONGEST = 0.25
"""A term below this share of its case's strongest, of any order, is never high."""
SHOWN = 3
BATCH = 256

Rows = list[dict[str, Any]]


def field_weights(
    network: RecordNetwork, fields: Fields, names: list[str], groups: np.ndarray
) -> Rows:
    """Each field's share of |gradient x input| for the likeliest class, averaged over patients."""
    sizes = []
    for cases in np.split(np.arange(len(groups)), range(BATCH, len(groups), BATCH)):
        logits, slopes = network.gradient_times_input(fields.take(cases))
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
    among: np.ndarray,
) -> Rows:
    """Per class and order, the sets of fields that most often push its patients towards it.

    Only the fields in `among`, a mask, are tried. The terms of the others mostly reflect the
    embeddings' random start, which the folds share, so they would recur by chance.
    """
    rows = []
    for label in np.unique(labels):
        cases = np.flatnonzero(labels == label)
        batches = np.split(cases, range(BATCH, len(cases), BATCH))
        embedded = torch.cat(
            [network.embedded(**network.tensors(fields.take(each))) for each in batches]
        )
        ranked = embedded.norm(dim=2).mean(dim=0).argsort(descending=True).numpy()
        candidates = ranked[among[ranked]][:CANDIDATE_FIELDS]
        orders = range(3, min(network.config["highest_order"], len(candidates)) + 1)
        every = [torch.tensor(list(combinations(sorted(candidates.tolist()), m))) for m in orders]
        highs = [_high(network, part, every, label) for part in embedded.split(BATCH)]
        for order, sets, *parts in zip(orders, every, *highs, strict=True):
            high = torch.cat(parts).numpy()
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


def _high(
    network: RecordNetwork, embedded: Tensor, every: list[Tensor], label: int
) -> list[Tensor]:
    """For each order's sets, [cases, sets]: whether a set's term is among its case's highest."""
    terms = []
    for sets in every:
        weights = network.order_weights(sets.shape[1])
        terms.append(embedded[:, sets].prod(dim=2) @ (weights[:, label] - weights.mean(dim=1)))
    high = []
    for own in terms:
        least = OF_STRONGEST * torch.cat(terms, dim=1).abs().amax(dim=1, keepdim=True)
        lowest_high = own.topk(max(int(HIGH_SHARE * own.shape[1]), 1), dim=1).values[:, -1:]
        high.append((own >= lowest_high) & (own > least))
    return high
