"""HoFN's settings, presets and ablations."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from hilum.methods.network_settings import (
    HOFN_PAPER_TRAINING,
    Augmentation,
    ImageSize,
    NetworkSettings,
)
from hilum.methods.resnet_front import DEFAULT_RESNET
from hilum.training.settings import Power, Rate, Schedule, Share, Size, Strength

RECORD_SHAPE = {"highest_order", "embedding_size", "bins", "deep_width", "dropout"}
"""The settings that `RecordNetwork` takes."""


class HofnSettings(NetworkSettings):
    epochs: PositiveInt = 15
    learning_rate: Rate = 3e-3
    schedule: Schedule = "cosine"
    weight_decay: Strength = 1.0
    class_weights: Power = 0.5
    averaging: Share = 0.9
    patience: NonNegativeInt = 4
    min_epochs: PositiveInt = 4

    use_record: bool = True
    """Whether it reads the numbers and categories."""
    highest_order: Annotated[int, Field(ge=1, le=4)] = 4
    """The most fields in one interaction."""
    embedding_size: Size = 8
    """The length of a field's embedding."""
    bins: Annotated[int, Field(ge=0, le=100)] = 0
    """How many bins a number is cut into for the interactions; 0 takes it as it is."""
    deep_width: Size = 128
    """The width of the three dense layers over the numbers."""
    linear_rate: Strength = 10
    """The learning rate of order 1, as a multiple of learning_rate."""
    interaction_rate: Strength | None = None
    """The higher orders' multiple of learning_rate. Unset, it falls with the number of fields."""
    screening: bool = True
    """Whether interactions that pass a test before training give the embeddings their start."""
    dropout: Share = 0.5
    """Dropout in the deep part and in the image head."""
    field_dropout: Share = 0.3
    """The chance that a training step hides a field of a case."""

    use_images: bool = True
    """Whether it reads the images."""
    image_encoder: str = DEFAULT_RESNET
    """The pretrained ResNet: a timm model's hub name, or a folder."""
    image_size: ImageSize = 224
    """The side that images are resized to."""
    frozen_blocks: NonNegativeInt = 16
    """Residual blocks that stay as pretrained and run once per image. ResNet-50 has 16."""
    attention: Literal["block", "stage", "none"] = "block"
    """Attention follows the frozen front, and each later block or stage; or there is none."""
    image_rate: Strength = 0.1
    """The learning rate of the attention and the image head, as a share of learning_rate."""
    resnet_rate: Strength = 0.01
    """The learning rate of the pretrained blocks, as a share of learning_rate."""
    lung_crop: Literal["auto", "always", "never"] = "auto"
    """auto crops a column that is CT by its name or by its files' headers."""
    augmentation: Augmentation = 1.0
    """How far images are turned, zoomed, shifted and relit. It acts only with no block frozen."""

    ims_weight: Strength = 0.1
    """The weight of the inter-modality similarity loss."""
    branch_dropout: Share = 0.8
    """The chance that a training step scores a case by one branch alone."""


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        **HOFN_PAPER_TRAINING,
        "dropout": 0,
        "field_dropout": 0,
        "branch_dropout": 0,
        "frozen_blocks": 0,
        "linear_rate": 1,
        "interaction_rate": 1,
        "screening": False,
        "image_rate": 1,
        "resnet_rate": 1,
        "augmentation": 0,
    }
}

ABLATIONS: dict[str, dict[str, Any]] = {
    "record-only": {"use_images": False},
    "image-only": {"use_record": False},
    "no-ims": {"ims_weight": 0},
    "no-attention": {"attention": "none"},
    "order-1": {"highest_order": 1},
    "order-2": {"highest_order": 2},
    "order-3": {"highest_order": 3},
}
