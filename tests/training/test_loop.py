import gc
import weakref

import numpy as np
import pytest
import torch
from torch import nn

from hilum.errors import HilumError
from hilum.training import checkpoint
from hilum.training.cases import TrainingCases
from hilum.training.learner import Learner
from hilum.training.loop import Loop
from hilum.training.settings import TrainingSettings


class Toy(Learner):
    def __init__(self, features, interrupt_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.features, self.interrupt_at, self.steps = features, interrupt_at, []
        self.first = nn.Conv2d(2, 8, 2).to(memory_format=torch.channels_last)
        self.rest = nn.Sequential(nn.Flatten(), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 2))

    def logits(self, cases):
        return self.rest(self.first(self.tensor(self.features[cases]).view(-1, 2, 2, 2)))

    def loss(self, step):
        if len(self.steps) == self.interrupt_at:
            raise KeyboardInterrupt
        self.steps.append(step)
        return super().loss(step)


def simulated(count=200, share=0.5, signal=3.0):
    random = np.random.default_rng(0)
    labels = (random.random(count) < share).astype(int)
    features = random.normal(size=(count, 8)).astype(np.float32)
    features[:, 0] += signal * labels
    return features, labels


def train(learner, labels, folder=None, seed=0, **changes):
    settings = TrainingSettings(**{"epochs": 6, "learning_rate": 0.02, **changes})
    cases = TrainingCases.divide(labels, np.arange(len(labels)) // 2, 2, settings, seed)
    loop = Loop(learner, cases, settings, seed)
    return loop.run(folder), loop


def test_it_learns_and_never_steps_on_a_patient_set_aside():
    features, labels = simulated()
    learner = Toy(features)
    logits, loop = train(learner, labels)
    assert (logits.argmax(axis=1) == labels[loop.cases.validation]).mean() > 0.8
    seen = np.concatenate([step.cases for step in learner.steps])
    assert set(seen // 2) == set(range(100)) - set(loop.cases.validation // 2)


def test_the_seed_decides_the_result():
    features, labels = simulated()
    first, again, other = (train(Toy(features), labels, seed=s, epochs=1)[0] for s in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("large_activations", "limit", "threads"), [(False, 1000, 1), (True, 1000, 3), (False, 10, 3)]
)
def test_only_a_large_network_trains_on_several_threads(
    large_activations, limit, threads, monkeypatch
):
    class Counting(Toy):
        def loss(self, step):
            used.add(setting[-1])
            return super().loss(step)

    used, setting = set(), [4]
    monkeypatch.setattr(torch, "get_num_threads", lambda: setting[-1])
    monkeypatch.setattr(torch, "set_num_threads", setting.append)
    monkeypatch.setattr("hilum.training.loop.allowed_cores", lambda: 3)
    monkeypatch.setattr("hilum.training.learner.LARGE_NETWORK", limit)
    features, labels = simulated()
    learner = Counting(features)
    learner.large_activations = large_activations
    train(learner, labels, epochs=1)
    assert (used, setting[-1]) == ({threads}, 3)


def test_it_stops_early_and_keeps_the_best_epoch():
    features, labels = simulated(signal=0)
    logits, loop = train(Toy(features), labels, epochs=50, patience=2)
    assert loop.epoch == loop.best_epoch + 2 < 50
    shorter, _ = train(Toy(features), labels, epochs=loop.best_epoch, patience=0)
    assert np.array_equal(logits, shorter)


@pytest.mark.parametrize("power", [0, 1])
def test_class_weights_leave_probabilities_unbiased(power):
    features, labels = simulated(2000, share=0.1, signal=1)
    changes = {"batch_size": 200, "set_aside": 0.5, "schedule": "cosine", "patience": 0}
    logits, loop = train(Toy(features), labels, class_weights=power, **changes)
    probabilities = torch.tensor(logits + loop.cases.log_prior).softmax(dim=1)
    assert float(probabilities[:, 1].mean()) == pytest.approx(labels.mean(), abs=0.02)


@pytest.mark.parametrize("optimiser", ["adamw", "adagrad", "sgd"])
def test_an_interrupted_fit_goes_on_to_the_same_result(optimiser, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint.Checkpoint, "due", True)
    features, labels = simulated()
    changes = {"optimiser": optimiser, "averaging": 0.8, "schedule": "cosine"}
    whole, _ = train(Toy(features), labels, **changes)
    with pytest.raises(KeyboardInterrupt):
        train(Toy(features, interrupt_at=35), labels, tmp_path, **changes)
    for steps_left in (30, 0):
        learner = Toy(features)
        assert np.array_equal(train(learner, labels, tmp_path, **changes)[0], whole)
        assert len(learner.steps) == steps_left


def test_a_damaged_checkpoint_or_another_fits_is_not_resumed(tmp_path):
    features, labels = simulated()
    train(Toy(features), labels, tmp_path, epochs=1)
    train(other := Toy(features), 1 - labels, tmp_path, epochs=1)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:200])
    train(after_damage := Toy(features), 1 - labels, tmp_path, epochs=1)
    assert len(other.steps) == len(after_damage.steps) == 10


def test_a_fit_with_no_patient_set_aside_keeps_a_checkpoint(tmp_path):
    features, labels = simulated()
    train(Toy(features), labels, tmp_path, epochs=1, set_aside=0)
    train(again := Toy(features), labels, tmp_path, epochs=1, set_aside=0)
    assert not again.steps


def test_a_loss_that_is_not_finite_is_a_clear_error():
    features, labels = simulated()
    with pytest.raises(HilumError, match=r"stopped being finite in epoch 1.*learning_rate"):
        train(Toy(features * np.inf), labels)


def test_a_parameter_group_has_its_own_rate():
    class Grouped(Toy):
        def parameter_groups(self):
            return [
                {"params": self.first.parameters(), "lr": 0},
                {"params": self.rest.parameters()},
            ]

    features, labels = simulated()
    learner, start = Grouped(features), Toy(features)
    train(learner, labels, epochs=1, schedule="inverse")
    assert torch.equal(learner.first.weight, start.first.weight)
    assert not torch.equal(learner.rest[-1].weight, start.rest[-1].weight)


def test_a_class_with_one_patient_is_learned_from():
    labels = np.array([0] + [1] * 20)
    cases = TrainingCases.divide(labels, np.arange(21), 3, TrainingSettings(), seed=0)
    assert 0 in cases.learning
    assert np.isfinite(cases.log_prior).all()


def test_a_finished_learner_is_freed_at_once_with_its_data():
    features, labels = simulated()
    gc.disable()
    try:
        learner = weakref.ref(train(Toy(features), labels, epochs=1)[1].learner)
        assert learner() is None
    finally:
        gc.enable()
