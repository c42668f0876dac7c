"""PCN2's settings, presets and ablations."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from hilum.methods.network_settings import Augmentation, ImageSize, NetworkSettings
from hilum.training.settings import Power, Rate, Schedule, Share, Size, Strength


class Pcn2Settings(NetworkSettings):
    epochs: PositiveInt = 15
    learning_rate: Rate = 2e-3
    schedule: Schedule = "cosine"
    class_weights: Power = 0.5
    weigh_patients: bool = False
    averaging: Share = 0.9
    patience: NonNegativeInt = 0
    min_epochs: PositiveInt = 8

    image_size: ImageSize = 64
    """The side that images are resized to."""
    kernels: Size = 8
    """Kernels in the first image block. Each block has twice as many as the one before."""
    batch_norm: bool = True
    """Whether each image block normalises its pooled maps over the batch."""
    image_rate: Strength = 1.0
    """The learning rate of the image blocks, as a share of learning_rate."""
    augmentation: Augmentation = 1.0
    """How far images are turned, zoomed, shifted and relit."""

    use_metadata: bool = True
    """Whether it has the text branch, which reads fields and notes."""
    metadata_at_test: bool = True
    """False trains with fields and notes, and predicts without them."""
    characters: Annotated[int, Field(ge=32, le=100_000)] = 4000
    """The length of a case's string. Longer notes lose their ends."""
    spell_fields: bool = False
    """True writes fields out in letters and digits; false gives each value a symbol of its own."""
    fold_case: bool = True
    """Whether capitals are read as small letters."""
    text_kernels: Size = 64
    """Kernels in every text block."""
    text_width: Size = 4
    """The kernels' width in the first text block. Each block's are twice as wide."""
    text_pool: Annotated[int, Field(ge=2, le=16)] = 4
    """How many places each text block pools into one."""
    gentle_start: bool = True
    """Whether later text blocks start by passing their input on; false is He's start throughout."""
    text_rate: Strength = 0.1
    """The learning rate of the later text blocks, as a share of learning_rate."""
    table_rate: Strength = 10
    """The learning rate of the first text block, as a multiple of learning_rate."""

    first_dropout: Share = 0.1
    """Dropout in the first block of each branch."""
    last_dropout: Share = 0.5
    """Dropout in the fifth block; it rises evenly from the first."""
    image_dropout: Power = 0.4
    """The factor on those rates in the image blocks."""
    pool_first: bool = True
    """Whether image blocks pool before dropout. Otherwise features shrink at prediction."""
    rescale_text: bool = True
    """Whether text features at prediction are scaled to the size that they had under dropout."""
    hidden_width: Size = 128
    """The width of the first dense layer."""
    branch_loss: Strength = 1.0
    """The weight of the loss of each branch alone, which is added to that of all together."""
    input_dropout: Share = 0.2
    """The chance that a training step hides a case's images, its fields, or its notes."""


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "optimiser": "adam",
        "learning_rate": 1e-3,
        "schedule": "constant",
        "epochs": 50,
        "min_epoch_steps": 1,
        "patience": 0,
        "averaging": 0,
        "class_weights": 0,
        "image_size": 224,
        "kernels": 32,
        "batch_norm": False,
        "image_dropout": 1,
        "pool_first": False,
        "rescale_text": False,
        "augmentation": 0,
        "spell_fields": True,
        "fold_case": False,
        "text_pool": 2,
        "gentle_start": False,
        "text_rate": 1,
        "table_rate": 1,
        "input_dropout": 0,
        "branch_loss": 0,
    }
}

ABLATIONS: dict[str, dict[str, Any]] = {
    "scn2": {"use_metadata": False},
    "pcn2v1": {"first_dropout": 0.5, "last_dropout": 0.5, "image_dropout": 1},
    "pcn2v2": {"metadata_at_test": False},
}
