"""What a report says of one network's training. It imports no PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class History:
    trained_parameters: int
    frozen_parameters: int
    """In the network itself. Encoders whose features are computed beforehand are not counted."""
    training_loss: list[float]
    """Per epoch, the mean over steps of the method's whole loss, with dropout and augmentation."""
    validation_loss: list[float]
    """Per epoch, on the patients set aside; empty where there are too few of them to show."""
    kept_epoch: int
    """From 1."""
