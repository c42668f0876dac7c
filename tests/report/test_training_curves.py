from dataclasses import asdict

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
