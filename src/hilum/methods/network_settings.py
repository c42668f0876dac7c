"""The base of every network method's settings."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from hilum.methods.protocol import Settings
from hilum.training.settings import TrainingSettings

ImageSize = Annotated[int, Field(ge=32, le=1024)]
Augmentation = Annotated[float, Field(ge=0, le=4)]

HOFN_PAPER_TRAINING: dict[str, Any] = {
    "optimiser": "adagrad",
    "learning_rate": 0.01,
    "schedule": "constant",
    "epochs": 50,
    "min_epoch_steps": 1,
    "patience": 0,
    "averaging": 0,
    "class_weights": 0,
    "weigh_patients": False,
    "weight_decay": 0,
}
"""How the HoFN paper trains its own network and its baselines."""


class NetworkSettings(Settings, TrainingSettings):
    """A method may declare a field again with another default; the description carries over."""

    stops_at_deadline: ClassVar[bool] = True

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        super().__pydantic_init_subclass__(**keywords)
        for name, shared in TrainingSettings.model_fields.items():
            field = cls.model_fields[name]
            field.description = field.description or shared.description
