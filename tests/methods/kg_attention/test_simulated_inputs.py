import pandas as pd
import pytest

from hilum.errors import HilumError
from hilum.workflows.simulate import EXTRAS, simulate


def test_extras_leave_the_usual_columns_as_they_are(tmp_path):
    plain = pd.read_csv(simulate(tmp_path / "plain", patients=4))
    more = pd.read_csv(simulate(tmp_path / "more", patients=4, extras=EXTRAS, language="zh"))
    pd.testing.assert_frame_equal(more.drop(columns=list(EXTRAS)), plain)
    assert more["dialogue"].str.startswith("医生：").all()
    for film in plain["image"]:
        assert (tmp_path / "plain" / film).read_bytes() == (tmp_path / "more" / film).read_bytes()


def test_only_the_chosen_input_follows_the_diagnosis(tmp_path):
    table = pd.read_csv(simulate(tmp_path, patients=80, extras=["dialogue"], signal=["dialogue"]))
    ill = table["diagnosis"] == "pneumonia"
    assert table["dialogue"].str.count(" not? ").corr(ill) < -0.6
    assert abs(table["notes"].str.contains("Crackles").corr(ill)) < 0.3
    assert abs(table["temperature"].corr(ill)) < 0.3


def test_an_unknown_input_is_refused(tmp_path):
    with pytest.raises(HilumError, match="'mri'"):
        simulate(tmp_path, extras=["mri"])
