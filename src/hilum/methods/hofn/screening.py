"""A search for interactions before training, which gives the higher orders their start.

From random embeddings, a product of four fields has almost no gradient until all four happen to
line up, and by then the rest of the network has fitted noise. So every set of fields is tested
against what the main effects leave unexplained, and one that passes gets an embedding dimension.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from statistics import NormalDist

import numpy as np
import torch

from hilum.cohort.splits import grouped_folds
from hilum.methods.hofn.record import RecordNetwork
from hilum.methods.ridge import fit_ridge
from hilum.prepare.fields import Fields
from hilum.privacy import enough_patients
from hilum.stats.resampling import patient_weights

MAX_COLUMNS, MAX_CASES = 64, 4000
"""These bound the time. Of more columns, those with the largest main effects are searched."""
FALSE_ALARMS = 0.01
"""The chance that any set of one order passes when there is no interaction."""
LEAST_VARIANCE = 0.02
FOLDS = 5
PENALTY = 0.01
"""On the log-odds that a start gives to one deviation of its product."""


@dataclass(frozen=True)
class _Interaction:
    columns: tuple[int, ...]
    output: int
    margin: float
    """Its z-score, less the z-score that the best of so many sets reaches by chance."""


@torch.no_grad()
def start_interactions(
    network: RecordNetwork, fields: Fields, labels: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Starts up to half of the embedding's dimensions. Gives [fields]: which are in a set."""
    cases = np.random.default_rng(0).permutation(len(labels))[:MAX_CASES]
    labels, groups = labels[cases], groups[cases]
    targets, weights = np.eye(network.config["classes"])[labels], patient_weights(groups)
    design, contrasts, field_of = _columns(network, fields.take(cases), targets, groups)
    interacting = np.zeros(len(network.first_rows), bool)
    if len(set(field_of)) < 2 or len(set(groups)) < FOLDS:
        return interacting
    folds, explained = grouped_folds(labels, groups, FOLDS, 0), design
    for dimension in range(network.config["embedding_size"] // 2):
        expected = fit_ridge(explained, targets, weights, folds, standardise=True)[1].clip(0, 1)
        tested = _tested(
            design, field_of, targets, expected, weights, network.config["highest_order"]
        )
        best = max(tested, key=lambda each: each.margin, default=None)
        if best is None or best.margin <= 0:
            break
        columns = list(best.columns)
        product = design[:, columns].prod(axis=1)
        slope = _slope(product, targets[:, best.output], expected[:, best.output], weights)
        network.embeddings[:, dimension] = torch.from_numpy(contrasts[:, columns].sum(axis=1))
        network.orders[len(columns) - 2, dimension, best.output] = slope
        interacting[field_of[columns]] = True
        explained = np.column_stack([explained, product])
    return interacting


def _columns(
    network: RecordNetwork, fields: Fields, targets: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each number, and each level against its field's other levels, scaled to a deviation of one.

    Gives their values [cases, columns], the embeddings that make those values [rows, columns], and
    each one's field, in ascending order.
    """
    rows, values = (each.numpy() for each in network.one_hot(**network.tensors(fields)))
    first = [*network.first_rows.tolist(), len(network.embeddings)]
    found = []
    for field, (places, own) in enumerate(zip(rows.T, values.T, strict=True)):
        levels = range(first[field], first[field + 1])
        for level in levels[len(levels) == 2 :]:
            if not enough_patients(groups[(places == level) & (own != 0)]):
                continue
            contrast = np.zeros(first[-1], np.float32)
            contrast[level] = 1
            if len(levels) > 1:
                contrast[levels] -= (places == level)[own != 0].mean()
            if spread := (column := contrast[places] * own)[own != 0].std():
                effect = np.abs((column - column.mean()) @ targets).max() / spread
                found.append((effect, field, column / spread, contrast / spread))
    strongest = sorted(found, key=lambda each: -each[0])[:MAX_COLUMNS]
    kept = sorted(strongest, key=lambda each: each[1])
    field_of, design, contrasts = (np.array([each[k] for each in kept]) for k in (1, 2, 3))
    return design.T, contrasts.T, field_of


def _tested(
    design: np.ndarray,
    field_of: np.ndarray,
    targets: np.ndarray,
    expected: np.ndarray,
    weights: np.ndarray,
    highest_order: int,
) -> Iterator[_Interaction]:
    """Score tests of every set of distinct fields. Gives the best of each block of sets."""
    outputs = np.arange(targets.shape[1])[int(targets.shape[1] == 2) :]
    errors = (targets - expected)[:, outputs].T
    # The larger of the seen and the expected variance: either alone is too small in sparse cells.
    variances = np.maximum(errors**2, (expected * (1 - expected))[:, outputs].T)
    # Weights are not squared, as if a patient's cases were copies of one another.
    errors = (errors * weights).astype(np.float32)
    variances = (variances.clip(min=LEAST_VARIANCE) * weights).astype(np.float32)
    columns = np.ascontiguousarray(design.T)
    pairs = _sets(field_of, 2)
    tails = columns[pairs].prod(axis=1)
    squares = tails**2
    for order in range(2, min(highest_order, len(set(field_of))) + 1):
        tests = 2 * comb(len(field_of), order) * len(outputs)
        by_chance = NormalDist().inv_cdf(1 - FALSE_ALARMS / tests)
        heads = _sets(field_of, order - 2)
        last_field = field_of[heads].max(axis=1, initial=-1)
        # A set is a head and a pair of later fields, so each block of sets is a matrix product.
        for last in np.unique(last_field[last_field < field_of[pairs[-1, 0]]]):
            own = heads[last_field == last]
            start = np.searchsorted(field_of[pairs[:, 0]], last, side="right")
            products = columns[own].prod(axis=1)
            sums = (errors[:, None] * products) @ tails[start:].T
            spreads = np.sqrt((variances[:, None] * products**2) @ squares[start:].T)
            scores = np.abs(sums) / spreads.clip(min=1e-6)
            output, head, tail = np.unravel_index(scores.argmax(), scores.shape)
            found = *own[head], *pairs[start + tail]
            yield _Interaction(found, int(outputs[output]), float(scores.max()) - by_chance)


def _sets(field_of: np.ndarray, size: int) -> np.ndarray:
    """[sets, size]: the sets of columns that are of distinct fields."""
    sets = np.array(list(combinations(range(len(field_of)), size)), int)
    return sets[(np.diff(field_of[sets], axis=1) > 0).all(axis=1)]


def _slope(
    product: np.ndarray, target: np.ndarray, expected: np.ndarray, weights: np.ndarray
) -> float:
    """Of a logistic regression on `product`, on top of what is already expected."""
    from scipy.optimize import minimize_scalar
    from scipy.special import logit

    offset = logit(expected.clip(LEAST_VARIANCE, 1 - LEAST_VARIANCE))

    def loss(slope: float) -> float:
        margins = (2 * target - 1) * (offset + slope * product)
        return weights @ np.logaddexp(0, -margins) + PENALTY * (slope * product.std()) ** 2

    return float(minimize_scalar(loss).x)
