"""Starting the network from a linear model, which a few hundred cases can support.

A ridge regression per input is written into TCSAN's encoders. A ridge scores its own training
cases too well, and the layers above would learn to trust it. So in training each case's features
are shifted, along the ridge's weights, to where they give its out-of-fold score.

The class shares of the nodes that a case reaches are stacked with the ridges, so that the graph
starts with the weight that it earns beside them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from hilum.cohort.splits import grouped_folds
from hilum.methods.kg_attention.features import Features
from hilum.methods.kg_attention.network import KgAttentionNetwork
from hilum.methods.ridge import fit_ridge
from hilum.methods.stacking import Stacking
from hilum.privacy import enough_patients
from hilum.probability import class_prevalence
from hilum.stats.resampling import case_weights, patient_weights

FOLDS, CASES_PER_FOLD = 10, 128
STACKING_START, STACKING_L2_PENALTY = 2.0, 0.2
HEAD_SCALE = 0.1
"""On the weight and bias of the classifier's last layer."""
SHARE_SCALE = 0.1
"""It brings a sum of class shares to about the size of a ridge's scores."""


@dataclass(frozen=True)
class Ridge:
    """One input's scores, less the prevalence of each class."""

    weights: np.ndarray
    """[features, classes]"""
    offset: np.ndarray
    scores: np.ndarray
    """[cases, classes]: out of fold; zeros for a case that it did not learn from."""
    errors: np.ndarray
    """[cases, classes]: those scores less the ones that `weights` give."""
    inverse: np.ndarray
    """[classes, features]: the least-norm change of the features for a change of the scores."""

    @classmethod
    def fit(
        cls, features: np.ndarray, cases: np.ndarray, truth: np.ndarray, groups: np.ndarray
    ) -> Self:
        """From those of `cases` that have the input. `truth` is one-hot."""
        cases = np.intersect1d(cases, np.flatnonzero(features.any(axis=1)))
        weights = np.zeros((features.shape[1], truth.shape[1]), np.float32)
        offset, (scores, errors) = np.zeros(truth.shape[1]), np.zeros((2, *truth.shape), "f4")
        if enough_patients(groups[cases]):
            known, targets, patients = features[cases], truth[cases], groups[cases]
            count = max(FOLDS, len(cases) // CASES_PER_FOLD)
            folds = grouped_folds(targets.argmax(axis=1), patients, count, seed=0)
            importance = case_weights(patients)
            head, estimates = fit_ridge(known, targets, importance, folds, standardise=False)
            shares = np.average(targets, axis=0, weights=importance)
            weights[:], offset = head.weights, head.offset - shares
            scores[cases], errors[cases] = estimates - shares, estimates - head(known)
        return cls(weights, offset, scores, errors, np.linalg.pinv(weights, rcond=1e-3))

    def shifts(self, cases: np.ndarray) -> np.ndarray:
        return self.errors[cases] @ self.inverse


@dataclass(frozen=True)
class LinearStart:
    ridges: list[Ridge]
    """One per image column, then that of the sentences."""
    stacking_weights: np.ndarray
    """One per ridge: they turn its scores into logits."""
    share_weights: dict[str, float]
    """The same for the summed class shares of each type of node."""

    @classmethod
    def fit(
        cls,
        features: Features,
        cases: np.ndarray,
        truth: np.ndarray,
        groups: np.ndarray,
        shares: Mapping[str, np.ndarray],
    ) -> Self:
        """`shares` has, by type of node, the out-of-fold shares [cases, nodes, classes]."""
        inputs = [*features.images.transpose(1, 0, 2), features.summed_sentences()]
        ridges = [Ridge.fit(vectors, cases, truth, groups) for vectors in inputs]
        labels = truth[cases].argmax(axis=1)
        prior = np.log(class_prevalence(labels, truth.shape[1]))
        scores = [ridge.scores for ridge in ridges]
        scores += [SHARE_SCALE * each.sum(axis=1) for each in shares.values()]
        stacking = Stacking(weights=np.full(len(scores), STACKING_START), offset=prior).refitted(
            np.stack(scores)[:, cases],
            truth[cases],
            patient_weights(groups[cases]),
            STACKING_L2_PENALTY,
        )
        of_ridges, of_shares = np.split(stacking.weights, [len(ridges)])
        return cls(ridges, of_ridges, dict(zip(shares, SHARE_SCALE * of_shares, strict=True)))

    @torch.no_grad()
    def write_into(self, network: KgAttentionNetwork) -> None:
        """Every channel starts as a random mixture of the linear model's logits."""
        classes, channels = network.config["classes"], len(network.text_offset)
        # A stream of its own, so that the ablations of one seed start from the same mixture.
        random = np.random.default_rng(torch.initial_seed())
        mixture = torch.tensor(random.standard_normal((channels, classes), np.float32))
        encoders = *network.image_encoders, network.sentence_encoder
        weights = self.stacking_weights.tolist()
        for encoder, ridge, weight in zip(encoders, self.ridges, weights, strict=True):
            encoder.get_parameter("weight").add_(weight * mixture @ torch.tensor(ridge.weights.T))
        offset = self.stacking_weights[-1] * self.ridges[-1].offset
        network.text_offset.copy_(mixture @ torch.tensor(offset).float())
        decoded = network.tcsan.decoder(mixture.T).T
        if network.shortcut:
            # The whole network then starts as the linear model.
            network.shortcut.weight.copy_(torch.linalg.pinv(decoded, rtol=0.1))
            for values in list(network.classifier.parameters())[-2:]:
                values.mul_(HEAD_SCALE)
        if network.knowledge:
            for kind, weight in self.share_weights.items():
                network.knowledge.read_shares_as(kind, float(weight) * decoded)

    def shift_out_of_fold(self, arrays: dict[str, np.ndarray], cases: np.ndarray) -> None:
        *of_images, of_sentences = self.ridges
        for place, ridge in enumerate(of_images):
            arrays["images"][:, place] += ridge.shifts(cases)
        counts = arrays["sentence_mask"].sum(axis=1, keepdims=True, dtype=np.float32).clip(min=1)
        arrays["sentences"] += (of_sentences.shifts(cases) / np.sqrt(counts))[:, None]
