"""Fitting `auto`."""

from collections.abc import Iterator

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.encoders.pretrained import text_encoder
from hilum.features.rows import embedding_rows
from hilum.methods.auto import AutoSettings
from hilum.methods.auto.expansion import Expansion
from hilum.methods.auto.experts import ExpertData, fit_experts
from hilum.methods.auto.fusion import fit_fusions
from hilum.methods.auto.predictor import AutoPredictor, Member
from hilum.methods.auto.sources import (
    FeatureSource,
    FieldSource,
    ImageSource,
    TextEmbeddingSource,
    WordSource,
)
from hilum.methods.heads import Forest
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary
from hilum.privacy import enough_patients
from hilum.stats.resampling import case_weights


def fit(
    inputs: Inputs, labels: np.ndarray, settings: AutoSettings, run: Run, target: Inputs | None
) -> Fitted:
    task, groups = inputs.cohort.task, inputs.cohort.groups
    weights = case_weights(groups)
    members: list[Member] = []
    present, evidence, member_of_expert = [], [], []
    for source in feature_sources(inputs, settings):
        features, has = source.rows(inputs)
        if not features.shape[1] or not enough_patients(groups[has]):
            continue
        experts = []
        data = ExpertData(task, features, labels, groups).take(has)
        trees = settings.trees if isinstance(source, FieldSource) else 0
        for expert, own in fit_experts(
            data, embedding=source.is_embedding, trees=trees, seed=run.seed
        ):
            experts.append(expert)
            evidence.append(np.zeros((len(labels), inputs.outputs)))
            evidence[-1][has] = own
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
    weights = predictor.fusions[0].stacking.weights
    rows = [
        {
            "input": source.title,
            "model": "extra trees" if isinstance(expert.head, Forest) else "ridge regression",
            "weight": round(float(weight.mean()), 2),
        }
        for (source, expert), weight in zip(predictor.experts(), weights, strict=True)
    ]
    return {"Fusion weights for a case with every input": rows}
