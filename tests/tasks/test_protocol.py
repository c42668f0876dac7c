from dataclasses import fields, replace

import numpy as np
import pytest

from hilum import HilumError
from hilum.tasks.classes import Classes
from hilum.tasks.links import IDENTITY, SIGMOID, SOFTMAX
from hilum.tasks.protocol import Task


def test_taking_cases_slices_every_field(read, cases):
    cohort = read(cases()).cohort
    taken = cohort.take(np.array([3, 0]))
    assert taken.labels.tolist() == [[1], [0]]
    for name in {each.name for each in fields(cohort)} - {"schema"}:
        value = getattr(taken, name)
        assert all(
            len(cells) == 2 for cells in (value.values() if type(value) is dict else [value])
        )
    with pytest.raises(TypeError):
        replace(cohort, sites=list(cohort.sites)).take(np.array([3, 0]))


@pytest.mark.parametrize("link", [SOFTMAX, SIGMOID, IDENTITY])
def test_the_gradient_of_a_loss_is_its_finite_difference(link):
    logits, targets = np.random.default_rng(0).normal(size=(4, 3)), np.eye(3)[[0, 2, 1, 1]]
    loss, gradient = link.loss(logits, targets)
    for output, step in enumerate(1e-6 * np.eye(3)):
        slope = (link.loss(logits + step, targets)[0] - loss) / 1e-6
        np.testing.assert_allclose(slope, gradient[:, output], atol=1e-4)


def test_a_feature_for_classes_refuses_another_kind_by_name():
    with pytest.raises(HilumError, match=r"adapt needs .* classes, and this one is other"):
        Classes.required(Task(kind="other", label="y"), "adapt")
