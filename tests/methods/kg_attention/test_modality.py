from dataclasses import replace

import numpy as np
import pytest

from hilum.errors import HilumError
from hilum.imaging.picture import Picture
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.modality import column_modalities


@pytest.fixture
def column(four_inputs):
    """Inputs with one image column, whose files state `header`."""

    def named(name, header=None):
        cohort = four_inputs[0].cohort.take(np.arange(2))
        picture = Picture(np.zeros((1, 224, 224), np.uint8), 224, 224, "DICOM", header)
        return Inputs(replace(cohort, images={name: np.array([picture, None], object)}))

    return named


@pytest.mark.parametrize(
    ("name", "modality"),
    [
        ("Chest CT", "ct"),
        ("ct_path", "ct"),
        ("CTImage", "ct"),
        ("胸部CT", "ct"),
        ("lungUS", "ultrasound"),
        ("Ultrasound file", "ultrasound"),
        ("肺部超声", "ultrasound"),
        ("X-Ray", "xray"),
        ("picture", "xray"),
        ("focus", "xray"),
    ],
)
def test_by_name(column, name, modality):
    assert column_modalities(column(name), [name], "") == {name: modality}


def test_the_option_beats_the_header_and_the_header_beats_the_name(column):
    inputs = column("Chest film", header="ct")
    assert column_modalities(inputs, ["Chest film"], "") == {"Chest film": "ct"}
    chosen = column_modalities(inputs, ["Chest film"], " chest film: US, ")
    assert chosen == {"Chest film": "ultrasound"}


def test_it_is_printed_once_per_run(column, capsys):
    inputs = column("scan", header="ct")
    for fold in (inputs, inputs.take(np.array([0]))):
        column_modalities(fold, ["scan"], "")
    assert capsys.readouterr().err == "The column 'scan' is read as CT, by its files' headers.\n"
    column_modalities(column("scan"), ["scan"], "")
    assert "X-ray, since nothing says" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "message"),
    [("ct", "COLUMN:xray"), ("scna:ct", "'scna', which is no image"), ("scan:mri", "Use one of")],
)
def test_a_bad_option_is_named(column, option, message):
    with pytest.raises(HilumError, match=message):
        column_modalities(column("scan"), ["scan"], option)
