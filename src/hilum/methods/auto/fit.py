"""Fitting `auto`."""

from collections.abc import Iterator

import numpy as np

from hilum.cohort.splits import grouped_folds
from hilum.encoders.pretrained import text_encoder
from hilum.methods.auto import AutoSettings
from hilum.methods.auto.expansion import Expansion
from hilum.methods.auto.fusion import fit_fusions
from hilum.methods.auto.predictor import AutoPredictor, Expert, Member
from hilum.methods.auto.sources import (
    FeatureSource,
    FieldSource,
    ImageSource,
    TextEmbeddingSource,
    WordSource,
)
from hilum.methods.auto.trees import fit_trees
from hilum.methods.heads import Forest, Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.methods.ridge import fit_ridge
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.stats.resampling import patient_weights

TREE_FOLDS = 5
RIDGE_FOLDS = 10
ROWS_PER_RIDGE_FOLD = 128
MIN_SPREAD = 0.05
"""Evidence is scaled to a deviation of one, unless that would only magnify noise."""


def fit(
    inputs: Inputs, labels: np.ndarray, settings: AutoSettings, run: Run, target: Inputs | None
) -> Fitted:
    task, groups = inputs.cohort.task, inputs.cohort.groups
    targets, strata = task.encoded(labels), task.strata(labels)
    weights = case_weights(groups)
    members: list[Member] = []
    present, evidence, member_of_expert = [], [], []
    for source in _sources(inputs, settings):
        features, has = source.features(inputs)
        if not features.shape[1] or not enough_patients(groups[has]):
            continue
        experts = []
        shares = task.link.prior(targets[has], weights[has])
        cases = features[has], targets[has], strata[has], groups[has]
        for head, estimate in _heads(source, *cases, settings, run.seed):
            spread = Expert(head=head, shares=shares).evidence(estimate).std()
            experts.append(Expert(head=head, shares=shares, spread=max(spread, MIN_SPREAD)))
            evidence.append(np.zeros((len(labels), inputs.outputs)))
            evidence[-1][has] = experts[-1].evidence(estimate)
            member_of_expert.append(len(members))
        members.append(Member(source=source, experts=experts))
        present.append(has)

    held_out = np.reshape(evidence, (len(evidence), len(labels), inputs.outputs))
    presence = np.array(present, bool).reshape(len(members), len(labels)).T
    fusions = fit_fusions(
        held_out, np.array(member_of_expert, int), presence, task, labels, weights
    )
    predictor = AutoPredictor(members=members, fusions=fusions)
    return Fitted(predictor, predictor.fused(held_out, presence), _weights_table(predictor))


def case_weights(groups: np.ndarray) -> np.ndarray:
    """Between one per row and one per patient: a second film tells less than a second patient."""
    return np.sqrt(patient_weights(groups))


def _sources(inputs: Inputs, settings: AutoSettings) -> Iterator[FeatureSource]:
    cohort = inputs.cohort
    for column in cohort.images:
        encoder = settings.load_image_encoder()
        embeddings = inputs.image_embeddings(column, encoder)
        if embeddings.present.any():
            expansion = Expansion.fit(embeddings.values[embeddings.present, 0])
            yield ImageSource(column=column, encoder=encoder, expansion=expansion)
    for column in cohort.texts:
        vocabulary = Vocabulary.fit(inputs.term_counts(column), cohort.groups)
        yield WordSource(column=column, vocabulary=vocabulary)
        if settings.text_encoder:
            yield TextEmbeddingSource(column=column, encoder=text_encoder(settings.text_encoder))
    yield FieldSource(scales=FieldScales.fit(cohort))


def _heads(
    source: FeatureSource,
    features: np.ndarray,
    targets: np.ndarray,
    strata: np.ndarray,
    groups: np.ndarray,
    settings: AutoSettings,
    seed: int,
) -> Iterator[tuple[Linear | Forest, np.ndarray]]:
    """Each head, with its out-of-fold estimates."""
    count = max(RIDGE_FOLDS, len(strata) // ROWS_PER_RIDGE_FOLD)
    folds = grouped_folds(strata, groups, count, seed)
    yield fit_ridge(features, targets, case_weights(groups), folds, standardise=source.is_embedding)
    if (
        isinstance(source, FieldSource)
        and settings.trees
        and count_patients(groups) >= 2 * MIN_PATIENTS
    ):
        folds = grouped_folds(strata, groups, TREE_FOLDS, seed)
        yield fit_trees(features, targets, groups, folds, settings.trees, seed)


def _weights_table(predictor: AutoPredictor) -> dict[str, list[dict]]:
    weights = predictor.fusions[0].stacking.weights
    rows = [
        {
            "input": source.title,
            "model": "extra trees" if isinstance(expert.head, Forest) else "ridge regression",
            "weight": round(float(weight), 2),
        }
        for (source, expert), weight in zip(predictor.experts(), weights, strict=True)
    ]
    return {"Fusion weights for a case with every input": rows}
