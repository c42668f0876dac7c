"""The settings of the training loop."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

Share = Annotated[float, Field(ge=0, lt=1)]
Power = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Strength = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Size = Annotated[int, Field(ge=1, le=2**16)]
Optimiser = Literal["adam", "adamw", "adagrad", "sgd"]
Schedule = Literal["constant", "cosine", "inverse"]


class TrainingSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    epochs: PositiveInt = 30
    """The maximum number of passes over the training cases."""
    min_epoch_steps: Size = 10
    """The minimum number of steps in an epoch. A small cohort is repeated to reach it."""
    batch_size: PositiveInt = 32
    """Cases per step, over all processes together."""
    optimiser: Optimiser = "adamw"
    """adam, adamw, adagrad, or sgd with Nesterov momentum 0.9."""
    learning_rate: Rate = 1e-3
    """The optimiser's step size."""
    weight_decay: Strength = 0.0
    """The strength of the L2 penalty on the weights."""
    schedule: Schedule = "constant"
    """The rate's schedule: constant; cosine, after a warm-up; or inverse, (1 + 10 p)^-0.75."""
    gradient_limit: Strength = 0.0
    """The norm that gradients are clipped to; 0 for no clipping."""
    averaging: Share = 0.0
    """The decay per step of the weights' moving average, which is then saved; 0 for none."""
    class_weights: Power = 1.0
    """A case's weight is 1 / its class's prevalence, to this power. 1 balances the classes."""
    weigh_patients: bool = True
    """Whether each patient weighs the same, however many cases they have."""
    set_aside: Annotated[float, Field(ge=0, le=0.5)] = 0.15
    """The fraction of training patients set aside for early stopping and calibration."""
    patience: NonNegativeInt = 8
    """Epochs without a lower loss on those patients before it stops; 0 keeps the last epoch."""
    min_epochs: PositiveInt = 1
    """The earliest epoch that may be kept: a few patients' loss can favour an untrained network."""
    mixed_precision: bool = True
    """Whether to compute in 16 bits on devices where that is faster."""
