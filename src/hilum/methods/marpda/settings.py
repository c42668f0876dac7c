"""MARPDA's settings, presets, baselines and ablations."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from hilum.methods.network_settings import Augmentation, ImageSize, NetworkSettings
from hilum.methods.resnet_front import DEFAULT_RESNET
from hilum.training.settings import Rate, Schedule, Share, Size, Strength


class MarpdaSettings(NetworkSettings):
    epochs: PositiveInt = 8
    min_epoch_steps: Size = 30
    batch_size: PositiveInt = 16
    learning_rate: Rate = 1e-3
    schedule: Schedule = "cosine"
    weight_decay: Strength = 0.05
    # The loss on source patients says nothing of the target, so it does not choose the epoch.
    patience: NonNegativeInt = 0

    image_encoder: str = DEFAULT_RESNET
    """The pretrained ResNet: a timm model's hub name, or a folder."""
    image_size: ImageSize = 224
    """The side that images are resized to."""
    frozen_blocks: NonNegativeInt = 16
    """Residual blocks that stay as pretrained and run once per image. ResNet-50 has 16."""
    resnet_rate: Strength = 0.1
    """The learning rate of the pretrained blocks, as a share of learning_rate."""
    augmentation: Augmentation = 1.0
    """How far images are turned, zoomed, shifted and relit. It acts only with no block frozen."""
    substructures: bool = True
    """Whether four parallel substructures replace the ResNet's final pooling."""
    attention: bool = True
    """Whether each substructure's channels are weighted by their maxima."""
    dropout: Share = 0.2
    """Dropout before the classifier."""

    adversarial_weight: Strength = 1.0
    """The gradient reversal at the end of its ramp; 0 does not align the sites."""
    balanced_alignment: bool = True
    """Whether the target is aligned with the source under the weights that balance its classes."""
    weighting: Literal["sample", "class", "none"] = "sample"
    """Source cases are weighted by the auxiliary classifier, or by class as in PADA, or not."""
    entropy_weight: Strength = 0.2
    """The weight of the entropy of the target's predictions."""
    auxiliary_domain_weight: Strength = 10.0
    """The weight of the auxiliary classifier's loss on source against target."""
    noise_share: Annotated[float, Field(ge=0, le=1)] = 0.58
    """Noisy copies per source image. They form a class that the target lacks; 0 for none."""
    noise_strength: Annotated[float, Field(gt=0, le=255)] = 25.0
    """The standard deviation of that noise, in grey levels."""
    noise_penalty: Strength = 1.0
    """The weight against calling a target case noise. With 0 the entropy counts that class too."""

    @property
    def reads_target(self) -> bool:
        return bool(self.adversarial_weight or self.entropy_weight or self.weighting != "none")


_UNALIGNED = {"adversarial_weight": 0, "weighting": "none", "entropy_weight": 0}
_PLAIN = {"substructures": False, "entropy_weight": 0, "noise_penalty": 0}

ABLATIONS: dict[str, dict[str, Any]] = {
    "source-only": _PLAIN | _UNALIGNED,
    "dann": _PLAIN | {"weighting": "none"},
    "pada": _PLAIN | {"weighting": "class"},
    "etn": {"substructures": False},
    "no-attention": {"attention": False},
    "no-alignment": _UNALIGNED,
    "no-noise": {"noise_share": 0},
    "no-noise-penalty": {"noise_penalty": 0},
    "unbalanced": {"balanced_alignment": False},
}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "optimiser": "sgd",
        "learning_rate": 0.003,
        "schedule": "inverse",
        "weight_decay": 5e-4,
        "epochs": 30,
        "class_weights": 0,
        "weigh_patients": False,
        "frozen_blocks": 0,
        "dropout": 0,
        "noise_penalty": 0,
        "balanced_alignment": False,
        "augmentation": 0,
    },
    **{name: ABLATIONS[name] for name in ("source-only", "dann", "pada", "etn")},
}
