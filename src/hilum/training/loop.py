"""The one training loop, on Accelerate: a CPU, a GPU, or several of either."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import is_initialized
from accelerate.utils import AutocastKwargs, DistributedDataParallelKwargs, broadcast_object_list

from hilum.console import progress, say
from hilum.errors import HilumError
from hilum.machine import allowed_cores
from hilum.runtime.device import device_and_precision
from hilum.training.cases import TrainingCases
from hilum.training.checkpoint import Checkpoint, Snapshot, Tensors
from hilum.training.history import History
from hilum.training.learner import Learner, TrainingStep
from hilum.training.optimisers import make_optimiser, rate_factor
from hilum.training.settings import TrainingSettings
from hilum.training.weights import MovingAverage, copied, overwrite

_ACCELERATE_PRECISIONS = {"float32": "no", "bfloat16": "bf16", "float16": "fp16"}


class Loop:
    """Each epoch has a seed of its own, so a resumed fit equals an uninterrupted one."""

    def __init__(
        self, learner: Learner, cases: TrainingCases, settings: TrainingSettings, seed: int
    ) -> None:
        self.learner, self.cases, self.settings, self.seed = learner, cases, settings, seed
        self.accelerator = _accelerator(settings)
        learner.to(self.accelerator.device)
        optimiser = make_optimiser(learner.parameter_groups(), settings, self.accelerator.device)
        self.rates = [group["lr"] for group in optimiser.param_groups]
        self.prepared, self.optimiser = self.accelerator.prepare(learner, optimiser)
        self.state = learner.changing_state()
        self.average = MovingAverage(self.state, settings.averaging)
        self.best: Tensors = {}
        self.out_of_time = False
        self.epoch, self.best_epoch, self.best_loss = 0, 0, math.inf
        self.losses: dict[str, list[float]] = {"training": [], "validation": []}

    def run(self, checkpoints: Path | None = None, deadline: float = math.inf) -> np.ndarray:
        """The logits of the validation cases. The learner is left on the CPU, with kept weights."""
        main = self.accelerator.is_main_process
        checkpoint = Checkpoint(checkpoints, self._identity()) if checkpoints and main else None
        if snapshot := broadcast_object_list([checkpoint and checkpoint.load()])[0]:
            self._resume(snapshot)
        threads = nullcontext() if self.learner.uses_all_cores else _one_thread()
        with threads, progress("Training", self.settings.epochs) as advance:
            advance(self.epoch)
            while not self._finished:
                self._train_epoch()
                late = torch.tensor(float(time.monotonic() > deadline))
                self.out_of_time = self._mean_over_processes(late.to(self.accelerator.device)) > 0
                self._validate_epoch()
                if checkpoint and not self.out_of_time and (self._finished or checkpoint.due):
                    checkpoint.save(self._snapshot())
                advance(1)
        overwrite(self.state, self.best)
        logits = self._validation_logits().cpu().numpy()
        # Accelerate puts the learner in a reference cycle, which would keep it and its image
        # features in memory long after the fit.
        for name in ("forward", "_original_forward"):
            vars(self.learner).pop(name, None)
        self.learner.cpu().zero_grad()
        return logits

    def history(self) -> History:
        sizes = [(value.requires_grad, value.numel()) for value in self.learner.parameters()]
        return History(
            trained_parameters=sum(size for learns, size in sizes if learns),
            frozen_parameters=sum(size for learns, size in sizes if not learns),
            training_loss=self.losses["training"],
            validation_loss=self.losses["validation"],
            kept_epoch=self.best_epoch,
        )

    @property
    def _stops_early(self) -> bool:
        return self.settings.patience > 0 and len(self.cases.validation) > 0

    @property
    def _finished(self) -> bool:
        stalled = self.best_epoch > 0 and self.epoch - self.best_epoch >= self.settings.patience
        return stalled or self.out_of_time or self.epoch >= self.settings.epochs

    def _train_epoch(self) -> None:
        settings, accelerator = self.settings, self.accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        size = max(min(settings.batch_size, len(self.cases.learning)), 2 * processes)
        order = np.random.default_rng([self.seed, self.epoch])
        batches = self.cases.batches(size, settings.min_epoch_steps, order)
        random = np.random.default_rng([self.seed, self.epoch, rank + 1])
        torch.manual_seed(int(random.integers(2**63)))
        self.prepared.train()
        total = torch.zeros((), device=accelerator.device)
        for taken, batch in enumerate(batches, start=self.epoch * len(batches)):
            done = taken / (settings.epochs * len(batches))
            for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
                group["lr"] = rate * rate_factor(settings.schedule, done)
            loss = self.prepared(self._step(batch[rank::processes], done, random))
            accelerator.backward(loss)
            if settings.gradient_limit:
                accelerator.clip_grad_norm_(self.prepared.parameters(), settings.gradient_limit)
            self.optimiser.step()
            self.optimiser.zero_grad()
            self.average.update(taken + 1)
            total += loss.detach()
        self.epoch += 1
        self.losses["training"].append(self._mean_over_processes(total) / len(batches))

    def _validate_epoch(self) -> None:
        may_stop = self._stops_early and self.epoch >= self.settings.min_epochs
        with self.average.in_place():
            loss = 0.0
            if len(self.cases.validation):
                step = self._step(self.cases.validation, 1, np.random.default_rng(self.seed))
                loss = self._mean_over_processes(step.cross_entropy(self._validation_logits()))
                self.losses["validation"].append(loss)
            if (may_stop or self._finished) and loss < self.best_loss:
                self.best, self.best_epoch, self.best_loss = copied(self.state), self.epoch, loss

    def _step(self, batch: np.ndarray, done: float, random: np.random.Generator) -> TrainingStep:
        labels, tensor = self.cases.labels[batch], self.learner.tensor
        weights, shift = tensor(self.cases.weights[batch]), tensor(self.cases.shift)
        return TrainingStep(batch, tensor(labels).long(), weights, shift, done, random)

    def _validation_logits(self) -> torch.Tensor:
        self.prepared.eval()
        validation, size = self.cases.validation, self.settings.batch_size
        logits = [torch.zeros((0, len(self.cases.shift)), device=self.accelerator.device)]
        with torch.no_grad(), self.accelerator.autocast():
            for start in range(0, len(validation), size):
                logits.append(self.learner.logits(validation[start : start + size]).float())
        return torch.cat(logits)

    def _mean_over_processes(self, loss: torch.Tensor) -> float:
        """The mean over processes, so that all of them stop, or fail, together."""
        value = float(self.accelerator.reduce(loss, "mean"))
        if not math.isfinite(value):
            raise HilumError(
                f"The training loss stopped being finite in epoch {self.epoch}. Lower "
                f"learning_rate (now {self.settings.learning_rate:g}), or set gradient_limit=1 "
                "or mixed_precision=false."
            )
        return value

    def _identity(self) -> str:
        shapes = {name: tuple(value.shape) for name, value in self.state.items()}
        cases = self.cases.labels.tolist(), self.cases.learning.tolist()
        fit = self.settings, self.seed, shapes, cases, list(self.losses)
        return hashlib.sha256(repr(fit).encode()).hexdigest()

    def _snapshot(self) -> Snapshot:
        facts = {"epoch": self.epoch, "best_epoch": self.best_epoch, "best_loss": self.best_loss}
        losses = {name: torch.from_numpy(np.array(each)) for name, each in self.losses.items()}
        if self._finished:
            return Snapshot(facts, {"best": self.best, "losses": losses})
        moments = {
            f"{index}.{name}": value
            for index, named in self.optimiser.state_dict()["state"].items()
            for name, value in named.items()
        }
        if self.accelerator.scaler:
            facts["loss_scale"] = self.accelerator.scaler.get_scale()
        tensors = {"best": self.best, "latest": self.state, "average": self.average.values}
        return Snapshot(facts, {**tensors, "optimiser": moments, "losses": losses})

    def _resume(self, snapshot: Snapshot) -> None:
        facts, tensors = snapshot.facts, snapshot.tensors
        self.epoch, self.best_epoch = int(facts["epoch"]), int(facts["best_epoch"])
        self.best, self.best_loss = tensors.get("best", {}), facts["best_loss"]
        self.losses = {name: each.tolist() for name, each in tensors["losses"].items()}
        if self._finished:
            return
        say(f"Going on from the checkpoint of epoch {self.epoch}.")
        overwrite(self.state, tensors["latest"])
        overwrite(self.average.values, tensors.get("average", {}))
        parameters = [value for group in self.optimiser.param_groups for value in group["params"]]
        moments: dict[int, Tensors] = {}
        for key, value in tensors["optimiser"].items():
            index, _, name = key.partition(".")
            parameter = parameters[int(index)]
            # A fused update needs the parameter's own memory layout, which the file does not keep.
            laid_out = torch.empty_like(parameter).copy_(value) if value.dim() else value
            moments.setdefault(int(index), {})[name] = laid_out
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": moments})
        if (scaler := self.accelerator.scaler) and "loss_scale" in facts:
            scaler.load_state_dict({**scaler.state_dict(), "scale": facts["loss_scale"]})


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _accelerator(settings: TrainingSettings) -> Accelerator:
    torch.set_num_threads(min(torch.get_num_threads(), allowed_cores()))
    device, precision = device_and_precision()
    return Accelerator(
        cpu=device == "cpu",
        # Accelerate fixes the precision once for the whole process.
        mixed_precision=None if is_initialized() else _ACCELERATE_PRECISIONS[precision],
        kwargs_handlers=[
            AutocastKwargs(enabled=settings.mixed_precision),
            # A batch in which no case has an image leaves the image branch unused.
            DistributedDataParallelKwargs(find_unused_parameters=True),
        ],
    )
