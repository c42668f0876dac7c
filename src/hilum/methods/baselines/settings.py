"""The baselines' settings and presets."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from hilum.methods.network_settings import HOFN_PAPER_TRAINING, NetworkSettings
from hilum.methods.protocol import Settings
from hilum.privacy import MIN_PATIENTS
from hilum.training.settings import Schedule, Share, Size, Strength

Depth = Annotated[int, Field(ge=0, le=2**16)]
LeafPatients = Annotated[int, Field(ge=MIN_PATIENTS)]


class LinearSettings(Settings):
    penalty: Strength = 0
    """The L2 penalty, 1 / C; 0 chooses it by folds of the training cases."""


class LogisticSettings(LinearSettings):
    pass


class SvmSettings(LinearSettings):
    pass


class TreeSettings(Settings):
    depth: Depth = 4
    """The most splits between the root and a leaf; 0 for no limit."""
    leaf_patients: LeafPatients = 10
    """The fewest patients in a leaf. It is never under five."""


class ForestSettings(Settings):
    trees: PositiveInt = 300
    """The number of trees."""
    depth: Depth = 0
    """The most splits between a root and a leaf; 0 for no limit."""
    leaf_patients: LeafPatients = MIN_PATIENTS
    """The fewest patients in a leaf. It is never under five."""


class DenseSettings(NetworkSettings):
    epochs: PositiveInt = 20
    schedule: Schedule = "cosine"
    weight_decay: Strength = 1.0
    averaging: Share = 0.9
    patience: NonNegativeInt = 4
    min_epochs: PositiveInt = 3

    first_width: Size = 256
    """The width of the first dense layer."""
    second_width: Size = 128
    """The width of the second dense layer."""
    dropout: Share = 0.5
    """Dropout after each dense layer."""
    input_dropout: Share = 0.4
    """The chance that a training step hides one input value of a case."""


class EmbeddingSettings(DenseSettings):
    embedding_size: Size = 16
    """The length of a field's embedding."""


class WideDeepSettings(EmbeddingSettings):
    pass


class DeepFmSettings(EmbeddingSettings):
    pass


_PAPER_NETWORK = {
    **HOFN_PAPER_TRAINING,
    "first_width": 1024,
    "second_width": 512,
    "dropout": 0,
    "input_dropout": 0,
}

PAPER: dict[type[Settings], dict[str, Any]] = {
    LogisticSettings: {"penalty": 1},
    SvmSettings: {"penalty": 1},
    TreeSettings: {"depth": 0, "leaf_patients": MIN_PATIENTS},
    ForestSettings: {"trees": 100},
    DenseSettings: _PAPER_NETWORK,
    WideDeepSettings: _PAPER_NETWORK,
    DeepFmSettings: _PAPER_NETWORK,
}
