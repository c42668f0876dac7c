"""Fitting PCN2."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from hilum.errors import HilumError
from hilum.features.spill import DiskBackedArrays
from hilum.methods.inputs import Frames, Inputs, drawn_frames
from hilum.methods.network_fitting import image_columns, train_network
from hilum.methods.pcn2.alphabet import PADDING, Alphabet
from hilum.methods.pcn2.network import BLOCKS, ImageCnn, Pcn2
from hilum.methods.pcn2.predictor import BATCH, Pcn2Predictor, stacked_pixels
from hilum.methods.pcn2.settings import Pcn2Settings
from hilum.methods.protocol import Fitted, Run
from hilum.training.augmentation import augmented
from hilum.training.learner import Learner, TrainingStep

NORM_CASES = 256


class TrainingPixels:
    """Read once, and padded batch by batch: one clip would otherwise lengthen every case."""

    def __init__(self, inputs: Inputs, columns: list[str], size: int) -> None:
        self._shape = len(columns), size, size
        self._values, self._masks = DiskBackedArrays(), []
        for cases in np.array_split(np.arange(len(inputs)), len(inputs) // BATCH + 1):
            frames = stacked_pixels(inputs.take(cases), columns, size)
            for case, values, mask in zip(cases, frames.values, frames.mask, strict=True):
                filled = mask.any(axis=1)
                self._values[case] = values[filled]
                self._masks.append(mask[filled])

    def of(self, cases: np.ndarray, random: np.random.Generator | None = None) -> Frames:
        """As `stacked_pixels` gives them. `random` is given while learning."""
        drawn = [(case, drawn_frames(np.arange(len(self._masks[case])), random)) for case in cases]
        values = Frames.padded([self._values[c][at] for c, at in drawn], self._shape, np.uint8)
        masks = Frames.padded([self._masks[c][at] for c, at in drawn], self._shape[:1], bool)
        return Frames(values.values, masks.values)

    def sample(self, column: int) -> Iterator[Tensor]:
        """Batches [frames, size, size] from up to `NORM_CASES` cases that have this column."""
        random = np.random.default_rng(0)
        having = np.flatnonzero([mask[:, column].any() for mask in self._masks])
        drawn = random.permutation(having)[:NORM_CASES]
        for cases in np.array_split(drawn, max(len(drawn) // (2 * BATCH), 1)):
            frames = self.of(cases, random)
            yield torch.from_numpy(frames.values[:, :, column][frames.mask[:, :, column]]).float()


class Pcn2Learner(Learner):
    def __init__(
        self, inputs: Inputs, images: list[str], alphabet: Alphabet | None, settings: Pcn2Settings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.network = _network(len(images), alphabet, inputs.outputs, settings)
        self.pixels = TrainingPixels(inputs, images, settings.image_size) if images else None
        self.strings = None
        """[3, cases, length]: the strings whole, without the fields, and without the notes."""
        if alphabet:
            hidden: list[list[str]] = [[], alphabet.scales.columns, alphabet.notes]
            self.strings = np.stack([alphabet.encode(inputs.without(c).cohort) for c in hidden])

    def logits(self, cases: np.ndarray) -> Tensor:
        arguments = {}
        if self.pixels:
            frames = self.pixels.of(cases)
            arguments["pixels"] = self.tensor(frames.values).float()
            arguments["mask"] = self.tensor(frames.mask)
        if self.strings is not None:
            arguments["characters"] = self.tensor(self.strings[0, cases])
        return self.network(**arguments)

    def loss(self, step: TrainingStep) -> Tensor:
        cases, arguments = step.cases, {}
        hidden = step.random.random((3, len(cases))) < self.settings.input_dropout
        no_images, no_fields, no_notes = hidden
        if self.strings is not None:
            strings = self.strings[np.select([no_fields, no_notes], [1, 2]), cases]
            strings[no_fields & no_notes] = PADDING
            arguments["characters"] = self.tensor(strings)
        else:
            no_images[:] = False
        if self.pixels:
            frames = self.pixels.of(cases, step.random)
            pixels = self.tensor(frames.values)
            moved = augmented(pixels.flatten(0, 2), step.random, self.settings.augmentation)
            arguments["pixels"] = moved.view(pixels.shape)
            arguments["mask"] = self.tensor(frames.mask & ~no_images[:, None, None])
        features = self.network.features(**arguments)
        loss = step.cross_entropy(self.network.classify(features))
        if self.settings.branch_loss and len(features) > 1:
            # Otherwise the branch that fits the training cases first leaves the others no error.
            for branch in features:
                alone = [each if each is branch else torch.zeros_like(each) for each in features]
                loss = loss + self.settings.branch_loss * step.cross_entropy(
                    self.network.classify(alone)
                )
        return loss

    def measure_scales(self) -> None:
        """After training, so that features at prediction are as large as those it learned on."""
        if self.settings.batch_norm and self.pixels:
            for column, branch in enumerate(self.network.images):
                cast(ImageCnn, branch).measure_norms(self.pixels.sample(column))
        if self.settings.rescale_text and self.network.text and self.strings is not None:
            drawn = np.random.default_rng(0).permutation(self.strings.shape[1])[:NORM_CASES]
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                self.network.text.measure_gain(self.tensor(self.strings[0, drawn]))

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings = self.settings
        factors = {
            "network.images.": settings.image_rate,
            "network.text.first.": settings.table_rate,
            "network.text.convolutions.": settings.text_rate,
        }
        return self.groups_by_rate(settings.learning_rate, factors)


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: Pcn2Settings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    images, alphabet = image_columns(inputs), _alphabet(inputs, settings)
    if not images and not (alphabet and settings.metadata_at_test):
        image_only = not (settings.use_metadata and settings.metadata_at_test)
        needs = "an image column with these settings" if image_only else "images, notes or fields"
        raise HilumError(f"pcn2 needs {needs}, and has none to learn from. Check --image.")
    trained = train_network(
        lambda _: Pcn2Learner(inputs, images, alphabet, settings), inputs, labels, settings, run
    )
    learner = trained.learner
    learner.measure_scales()
    predictor = Pcn2Predictor(
        images=images,
        image_size=settings.image_size,
        alphabet=alphabet,
        reads_metadata=settings.metadata_at_test,
        network=learner.network.stored(),
        log_prior=trained.log_prior,
    )
    held_out = trained.held_out
    validation = ~np.isnan(held_out[:, 0])
    if validation.any():
        held_out[validation] = predictor.logits(inputs.take(validation))
    return Fitted(predictor, held_out, history=trained.history)


def _alphabet(inputs: Inputs, settings: Pcn2Settings) -> Alphabet | None:
    if not settings.use_metadata:
        return None
    alphabet = Alphabet.fit(
        inputs.cohort,
        spell_fields=settings.spell_fields,
        fold_case=settings.fold_case,
        length=settings.characters,
    )
    return alphabet if alphabet.columns else None


def _network(images: int, alphabet: Alphabet | None, classes: int, settings: Pcn2Settings) -> Pcn2:
    text = None
    if alphabet:
        text = {
            "alphabet": alphabet.size,
            "length": alphabet.length,
            "kernels": settings.text_kernels,
            "width": settings.text_width,
            "pool": settings.text_pool,
            "rescaled": settings.rescale_text,
        }
    dropouts = np.linspace(settings.first_dropout, settings.last_dropout, BLOCKS).tolist()
    shared = {"image_size", "kernels", "hidden_width", "pool_first", "batch_norm", "image_dropout"}
    network = Pcn2(
        images, text=text, dropouts=dropouts, classes=classes, **settings.model_dump(include=shared)
    )
    if settings.gentle_start:
        network.start_gently()
    return network
