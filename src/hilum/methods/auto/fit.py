"""Fitting `auto`."""

from collections.abc import Iterator, Sequence

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.encoders.pretrained import text_encoder
from hilum.features.rows import embedding_rows
from hilum.methods.auto import AutoSettings
from hilum.methods.auto.expansion import Expansion
from hilum.methods.auto.experts import ExpertData, fit_experts, fused_loss
from hilum.methods.auto.fusion import fit_fusions
from hilum.methods.auto.local_head import LocalHead
from hilum.methods.auto.patch_members import patch_members
from hilum.methods.auto.predictor import AutoPredictor, Expert, Member
from hilum.methods.auto.sources import (
    FeatureSource,
    FieldSource,
    ImageSource,
    PatchSource,
    TextEmbeddingSource,
    WordSource,
)
from hilum.methods.heads import Forest
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.methods.table_size import count_frames
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary
from hilum.privacy import enough_patients
from hilum.stats.resampling import case_weights

USEFUL = 0.2
"""The part of the ridge's gain in loss that a local head must reach alone."""


def fit(
    inputs: Inputs, labels: np.ndarray, settings: AutoSettings, run: Run, target: Inputs | None
) -> Fitted:
    if settings.local_head is None or settings.image_size is None:  # A `Fitter` has chosen both.
        settings = settings.for_frames(count_frames(inputs))
    task, groups = inputs.cohort.task, inputs.cohort.groups
    members: list[Member] = []
    present, evidence, member_of_expert = [], [], []
    for member, has, estimates in _members(inputs, labels, settings, run):
        for own in estimates:
            evidence.append(np.zeros((len(labels), inputs.outputs)))
            evidence[-1][has] = own
            member_of_expert.append(len(members))
        members.append(member)
        present.append(has)

    held_out = np.reshape(evidence, (len(evidence), len(labels), inputs.outputs))
    presence = np.array(present, bool).reshape(len(members), len(labels)).T
    columns = [tuple(member.source.columns) for member in members]
    input_of_member = np.array([list(dict.fromkeys(columns)).index(own) for own in columns], int)
    ties = list(_ties(members, member_of_expert, held_out, presence, inputs, labels))
    owners = np.array(member_of_expert, int), input_of_member
    fusions = fit_fusions(held_out, *owners, presence, task, labels, case_weights(groups), ties)
    predictor = AutoPredictor(members=members, fusions=fusions)
    return Fitted(predictor, predictor.fused(held_out, presence), _weights_table(predictor))


def _members(
    inputs: Inputs, labels: np.ndarray, settings: AutoSettings, run: Run
) -> Iterator[tuple[Member, np.ndarray, Sequence[np.ndarray]]]:
    """Each with the cases that have its input, and its experts' out-of-fold evidence for those."""
    task, groups = inputs.cohort.task, inputs.cohort.groups
    for source in feature_sources(inputs, settings):
        features, has = source.rows(inputs)
        if not features.shape[1] or not enough_patients(groups[has]):
            continue
        data = ExpertData(task, features, labels, groups).take(has)
        trees = settings.trees if isinstance(source, FieldSource) else 0
        fitted = fit_experts(data, embedding=source.is_embedding, trees=trees, seed=run.seed)
        experts, evidence = zip(*fitted, strict=True)
        yield Member(source=source, experts=list(experts)), has, evidence
        if isinstance(source, ImageSource):
            for member, own in patch_members(source, inputs, data, run):
                yield member, has, [own]


def _ties(
    members: list[Member],
    member_of_expert: list[int],
    held_out: np.ndarray,
    present: np.ndarray,
    inputs: Inputs,
    labels: np.ndarray,
) -> Iterator[tuple[int, int]]:
    """Each local head that has learned something, with the ridge whose weight it must match.

    Its out-of-fold evidence comes from short fits to half of the patients, and so understates it.
    """
    for expert, at in enumerate(member_of_expert):
        source = members[at].source
        if isinstance(source, PatchSource) and isinstance(source.head, LocalHead):
            has, cohort = present[:, at], inputs.cohort
            data = ExpertData(cohort.task, held_out[expert], labels, cohort.groups).take(has)
            ridge, head = held_out[expert - 1 : expert + 1, has]
            nothing = fused_loss(data, 0 * head)
            if nothing - fused_loss(data, head) > USEFUL * (nothing - fused_loss(data, ridge)):
                yield expert - 1, expert


def feature_sources(
    inputs: Inputs, settings: AutoSettings, encoder: ImageEncoder | None = None
) -> Iterator[FeatureSource]:
    """An image `encoder` that is given stands in for that of the settings."""
    cohort = inputs.cohort
    for column, cells in cohort.images.items():
        if all(cell is None for cell in cells):
            continue
        encoder = encoder or settings.load_image_encoder()
        embeddings, present = embedding_rows(inputs.encoded(column, encoder), encoder)
        if present.any():
            expansion = Expansion.fit(embeddings.take(present))
            yield ImageSource(column=column, encoder=encoder, expansion=expansion)
    for column in cohort.texts:
        vocabulary = Vocabulary.fit(inputs.term_counts(column), cohort.holders)
        yield WordSource(column=column, vocabulary=vocabulary)
        if settings.text_encoder:
            yield TextEmbeddingSource(column=column, encoder=text_encoder(settings.text_encoder))
    yield FieldSource(scales=FieldScales.fit(cohort))


def _weights_table(predictor: AutoPredictor) -> dict[str, list[dict]]:
    def model(source: FeatureSource, expert: Expert) -> str:
        if isinstance(source, PatchSource):
            return "local head" if isinstance(source.head, LocalHead) else "lesion detector"
        return "extra trees" if isinstance(expert.head, Forest) else "ridge regression"

    weights = predictor.fusions[0].stacking.weights
    rows = [
        {
            "input": source.title,
            "model": model(source, expert),
            "weight": round(float(weight.mean()), 2),
        }
        for (source, expert), weight in zip(predictor.experts(), weights, strict=True)
    ]
    return {"Fusion weights for a case with every input": rows}
