from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.report.training_curves import TrainingCurves
from hilum.training.history import History


def section(validation_loss, frozen=0):
    history = History(12345, frozen, [0.7, 0.5, 0.4], validation_loss, kept_epoch=2)
    return TrainingCurves(asdict(history)).__html__()


def test_the_section_has_the_counts_and_a_curve_per_loss():
    whole = section([0.6, 0.55, 0.58], frozen=1000)
    assert "12,345 trained parameters and 1,000 frozen" in whole
    assert "epoch 2 of 3" in whole
    assert (whole.count("<figure"), whole.count("<circle")) == (2, 6)
    assert section([]).count("<figure") == 1
    assert TrainingCurves(None).__html__() == ""


@pytest.mark.parametrize(("set_aside", "validated"), [(0.2, True), (0.05, False)])
def test_a_networks_report_shows_its_curves_if_five_patients_give_them(
    tmp_path, set_aside, validated
):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"crp": random.normal(size=60), "label": ["ill", "well"] * 30})
    settings = {
        "epochs": 3,
        "patience": 0,
        "first_width": 4,
        "second_width": 2,
        "set_aside": set_aside,
    }
    hilum.train(table, "label", tmp_path / "model", method="mlp", settings=settings, folds=2)
    page = (tmp_path / "model" / "report.html").read_text("utf-8")
    assert "It keeps the weights of epoch 3 of 3." in page
    assert ("Validation loss" in page) == validated
