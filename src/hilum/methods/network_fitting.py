"""How every network method fits: hold out validation patients, train, and score them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch

from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Run
from hilum.privacy import enough_patients
from hilum.training.cases import TrainingCases
from hilum.training.learner import Learner
from hilum.training.loop import Loop
from hilum.training.settings import TrainingSettings

AnyLearner = TypeVar("AnyLearner", bound=Learner)


@dataclass(frozen=True)
class Trained(Generic[AnyLearner]):
    learner: AnyLearner
    """On the CPU, in evaluation mode, with the kept epoch's weights."""
    log_prior: np.ndarray
    """[classes]. The network learns without the prior, so the predictor adds this to its logits."""
    held_out: np.ndarray
    """For `Fitted`: the validation cases' logits with the prior added, and NaN for the rest."""
    epochs: int
    """The epoch whose weights were kept."""
    history: dict[str, Any]
    """For `Fitted`: the fields of a `History`."""


def train_network(
    build: Callable[[np.ndarray], AnyLearner],
    inputs: Inputs,
    labels: np.ndarray,
    settings: TrainingSettings,
    run: Run,
) -> Trained[AnyLearner]:
    """`build` runs under the seed, and is given the indices of the cases that are learned from."""
    seed = run.seed % 2**32
    cases = TrainingCases.divide(labels, inputs.cohort.groups, inputs.outputs, settings, seed)
    with _explaining_out_of_memory(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        learner = build(cases.learning)
        loop = Loop(learner, cases, settings, seed)
        logits = loop.run(run.checkpoints, run.deadline)
    held_out = np.full((len(labels), inputs.outputs), np.nan)
    held_out[cases.validation] = logits + cases.log_prior
    history = loop.history()
    if not enough_patients(inputs.cohort.groups[cases.validation]):
        history = replace(history, validation_loss=[])
    return Trained(learner, cases.log_prior, held_out, loop.best_epoch, asdict(history))


@contextmanager
def _explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On the CPU, PyTorch has no class of its own for this.
        lack = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not (lack or "can't allocate memory" in str(error)):
            raise
        raise HilumError(
            "There is not enough memory for this network. Lower batch_size, image_size or the "
            "widths with --set; `hilum methods` lists them."
        ) from error


def image_columns(inputs: Inputs) -> list[str]:
    """The image columns that enough patients fill for a branch to be learned from them."""
    cohort = inputs.cohort
    return [
        name
        for name, cells in cohort.images.items()
        if enough_patients(cohort.groups[cells.astype(bool)])
    ]
