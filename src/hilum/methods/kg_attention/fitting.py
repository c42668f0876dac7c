"""Fitting kg-attention. The reader and the graph are made before any label is looked at."""

from typing import Any

import numpy as np
import torch

from hilum.encoders.pretrained import image_encoder, text_encoder
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.class_shares import Membership
from hilum.methods.kg_attention.dialogue import (
    DialogueReader,
    SentenceEmbedder,
    Step,
    step_text,
    steps_of,
    term_counts,
)
from hilum.methods.kg_attention.features import ImageColumn, Reader
from hilum.methods.kg_attention.graph import Graph
from hilum.methods.kg_attention.knowledge import Knowledge
from hilum.methods.kg_attention.learner import KgAttentionLearner
from hilum.methods.kg_attention.linear_start import LinearStart
from hilum.methods.kg_attention.meta_paths import TRIPLES
from hilum.methods.kg_attention.modality import column_modalities
from hilum.methods.kg_attention.network import KgAttentionNetwork
from hilum.methods.kg_attention.pooling import pooled_graph
from hilum.methods.kg_attention.predictor import KgAttentionPredictor
from hilum.methods.kg_attention.scale import Scale
from hilum.methods.kg_attention.settings import Architecture, KgAttentionSettings
from hilum.methods.kg_attention.triples import Triples
from hilum.methods.network_fitting import image_columns, train_network
from hilum.methods.protocol import Fitted, Run
from hilum.prepare.vocabulary import Vocabulary
from hilum.privacy import MIN_PATIENTS, enough_patients


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: KgAttentionSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    reader = _reader(inputs, settings)
    features = reader.read(inputs)
    sizes = settings.pool_size, settings.max_pools, settings.neighbours
    graph, own_nodes = pooled_graph(features.nodes, inputs.cohort.groups, *sizes)
    # A new patient is in no node, so a training case does not reach the nodes that it is in.
    neighbours = graph.neighbours(features.nodes, barred=own_nodes)
    reached = {"neighbours": neighbours}
    memberships: dict[str, Membership] = {}
    if settings.class_shares and settings.knowledge != "none":
        labelled = labels, inputs.cohort.groups, inputs.outputs
        pools = np.column_stack([own_nodes[end] for end in graph.ends])
        memberships["neighbours"] = Membership(pools, pools.max() + 1, *labelled)
        if reader.triples and features.tails is not None:
            reached["tails"] = features.tails
            memberships["tails"] = Membership(features.tails, max(reader.triples.sizes), *labelled)

    def build(learning: np.ndarray) -> KgAttentionLearner:
        network = _network(reader, graph, inputs.outputs, settings)
        shares = {
            f"shares_of_{name}": membership.out_of_fold(reached[name], learning)
            for name, membership in memberships.items()
        }
        start = None
        if settings.linear_start:
            truth = np.eye(inputs.outputs)[labels]
            start = LinearStart.fit(
                features, learning, truth, inputs.cohort.groups, _by_type(shares, graph)
            )
            start.write_into(network)
        return KgAttentionLearner(network, features, reached | shares, start, settings)

    trained = train_network(build, inputs, labels, settings, run)
    learner, held_out = trained.learner, trained.held_out
    learner.freeze()
    if len(validation := np.flatnonzero(~np.isnan(held_out[:, 0]))):
        held_out[validation] = learner.scores(validation) + trained.log_prior
    knowledge = learner.network.knowledge
    predictor = KgAttentionPredictor(
        reader=reader,
        graph=graph,
        meta_paths=knowledge.path_names if knowledge else [],
        network=learner.network.stored(),
        shares={name: membership.stored() for name, membership in memberships.items()},
        log_prior=trained.log_prior,
    )
    return Fitted(predictor, held_out, _tables(knowledge), history=trained.history)


def _by_type(shares: dict[str, np.ndarray], graph: Graph) -> dict[str, np.ndarray]:
    of_type: dict[str, np.ndarray] = {}
    if "shares_of_neighbours" in shares:
        of_type |= zip(graph.ends, shares["shares_of_neighbours"].swapaxes(0, 1), strict=True)
    if "shares_of_tails" in shares:
        of_type[TRIPLES] = shares["shares_of_tails"]
    return of_type


def _reader(inputs: Inputs, settings: KgAttentionSettings) -> Reader:
    groups, encoder, images = inputs.cohort.groups, None, []
    columns = image_columns(inputs) if settings.use_images else []
    for column, modality in column_modalities(inputs, columns, settings.modalities).items():
        encoder = image_encoder(
            settings.image_encoder, settings.image_size, regional=settings.regional
        )
        frames = inputs.image_embeddings(column, encoder)
        if enough_patients(groups[frames.present]):
            scale = Scale.fit(frames.values[frames.present, 0], groups[frames.present])
            images.append(ImageColumn(name=column, modality=modality, scale=scale))
    dialogue = _dialogue_reader(inputs, settings)
    if not (images or dialogue.columns):
        wanted = {"images": settings.use_images, "notes": settings.use_text}
        needs = " or ".join(name for name, used in wanted.items() if used)
        raise HilumError(
            f"kg-attention needs {needs or 'use_images or use_text'} for at least {MIN_PATIENTS} "
            "patients, and has none to learn from. For fields alone, use the method auto or hofn."
        )
    triples = _triples(inputs, dialogue.columns, settings)
    encoder = encoder if images else None
    return Reader(encoder=encoder, images=images, dialogue=dialogue, triples=triples)


def _triples(inputs: Inputs, notes: list[str], settings: KgAttentionSettings) -> Triples | None:
    if not settings.triples or settings.knowledge == "none":
        return None
    triples = Triples.fit(inputs, notes if settings.denials else [])
    return triples if triples.sizes else None


def _dialogue_reader(inputs: Inputs, settings: KgAttentionSettings) -> DialogueReader:
    groups = inputs.cohort.groups
    columns = list(inputs.cohort.texts) if settings.use_text else []
    cases = steps_of(inputs, columns, settings.max_steps)
    vocabulary, meanings = None, None
    if not enough_patients(groups[[bool(steps) for steps in cases]]):
        columns = []
    if columns and settings.words:
        said = ([sentence for step in steps for sentence in step] for steps in cases)
        counts = [term_counts(inputs, sentences, settings.denials) for sentences in said]
        vocabulary = Vocabulary.fit(counts, inputs.cohort.holders)
    if columns and settings.text_encoder:
        meanings = _sentence_embedder(inputs, cases, settings.text_encoder)
    return DialogueReader(
        columns=columns,
        max_steps=settings.max_steps,
        denials=settings.denials,
        vocabulary=vocabulary,
        meanings=meanings,
    )


def _sentence_embedder(inputs: Inputs, cases: list[list[Step]], name: str) -> SentenceEmbedder:
    encoder = text_encoder(name)
    texts = [step_text(step) for steps in cases for step in steps]
    owners = np.repeat(inputs.cohort.groups, [len(steps) for steps in cases])
    scale = Scale.fit(inputs.text_embeddings(texts, encoder), owners)
    return SentenceEmbedder(encoder=encoder, scale=scale)


def _network(
    reader: Reader, graph: Graph, classes: int, settings: KgAttentionSettings
) -> KgAttentionNetwork:
    network = KgAttentionNetwork(
        shapes={kind: list(nodes.shape) for kind, nodes in graph.nodes.items()},
        columns=[image.modality for image in reader.images],
        reach=graph.reach,
        classes=classes,
        architecture=settings.model_dump(include=set(Architecture.model_fields)),
        relations=reader.triples.sizes if reader.triples else [],
    )
    if network.knowledge:
        for kind in graph.ends:
            pooled = network.knowledge.get_buffer(f"types.{kind}.pooled")
            pooled[1:] = torch.from_numpy(graph.nodes[kind])
    return network


def _tables(knowledge: Knowledge | None) -> dict[str, list[dict[str, Any]]]:
    if not knowledge or not knowledge.fusion or len(knowledge.path_names) == 1:
        return {}
    levels = knowledge.fusion.multiple_level, knowledge.fusion.cross_level
    weights = (level.importance.softmax(dim=0).tolist() for level in levels)
    rows = [
        {"meta-path": name, "multiple-level": round(beta, 3), "cross-level": round(delta, 3)}
        for name, beta, delta in zip(knowledge.path_names, *weights, strict=True)
    ]
    return {"Weight of each meta-path": rows}
