"""Fitting MARPDA."""

from typing import Any

import numpy as np
import torch

from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.methods.marpda.domains import Domains
from hilum.methods.marpda.learner import MarpdaLearner
from hilum.methods.marpda.network import MarNetwork
from hilum.methods.marpda.predictor import BATCH, NOISE, MarpdaPredictor
from hilum.methods.marpda.settings import MarpdaSettings
from hilum.methods.network_fitting import image_columns, train_network
from hilum.methods.protocol import Fitted, Run
from hilum.methods.resnet import split_resnet
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients

WEIGHTS_TABLE = "Weight of each source class"


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: MarpdaSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    """The noise class is there to be told from a target's classes, so it needs a target."""
    if not (columns := image_columns(inputs)):
        raise HilumError(
            "marpda needs images, and has none to learn from. The method auto also reads notes "
            "and fields."
        )
    front, back = split_resnet(settings.image_encoder, settings.image_size, settings.frozen_blocks)
    domains = Domains(front, columns)
    with_images = domains.with_image(inputs)
    source = inputs.take(with_images)
    noise_share = settings.noise_share if target else 0
    aligned = _with_images(target, domains) if target and settings.reads_target else None

    def build(learning: np.ndarray) -> MarpdaLearner:
        random = np.random.default_rng(run.seed)
        copied = random.permutation(learning)[: round(noise_share * len(learning))]
        noisy = domains.noisy_maps(source, copied, settings.noise_strength, random)
        shape = settings.model_dump(include={"substructures", "attention", "dropout"})
        network = MarNetwork(back.config, inputs.outputs, bool(noisy), **shape)
        network.extractor.resnet.load_state_dict(back.state_dict())
        return MarpdaLearner(network, settings, domains, source, noisy, aligned)

    trained = train_network(build, source, labels[with_images], settings, run)
    held_out = np.full((len(labels), inputs.outputs), np.nan)
    held_out[with_images] = trained.held_out
    predictor = MarpdaPredictor(
        image_columns=columns,
        front=front,
        network=trained.learner.network.stored(),
        log_prior=trained.log_prior,
    )
    weighted = aligned and settings.weighting != "none"
    tables = (
        {WEIGHTS_TABLE: _class_weights(trained.learner, labels[with_images])} if weighted else {}
    )
    return Fitted(predictor, held_out, tables, history=trained.history)


def _with_images(target: Inputs, domains: Domains) -> Inputs:
    cases = domains.with_image(target)
    if not enough_patients(groups := target.cohort.groups[cases]):
        raise HilumError(
            f"marpda needs images of at least {MIN_PATIENTS} patients of the target, and it has "
            f"{count_patients(groups)}. Check the target's image column, or use the method auto."
        )
    return target.take(cases)


def _class_weights(learner: MarpdaLearner, labels: np.ndarray) -> list[dict[str, Any]]:
    """The mean weight of each class's cases, where that of all cases is 1."""
    source, noisy = learner.source, learner.noisy
    batches = np.array_split(np.arange(len(source)), len(source) // BATCH + 1)
    features = [learner.features(learner.domains.maps(source, cases)) for cases in batches]
    for start in range(0, len(noisy), BATCH):
        features.append(learner.features([noisy[at] for at in range(len(noisy))[start:][:BATCH]]))
    every = np.append(labels, np.full(len(noisy), source.outputs))
    weights = learner.weights(torch.cat(features), torch.from_numpy(every)).numpy()
    patients = np.append(source.cohort.groups, np.arange(len(noisy)))
    return [
        {"class": name, "weight": round(float(weights[every == label].mean()), 3)}
        for label, name in enumerate([*source.cohort.classes, NOISE])
        if enough_patients(patients[every == label])
    ]
