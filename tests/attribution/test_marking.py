import numpy as np
import pytest

from hilum.attribution.marking import marked_pieces


def struck_out(written, masked):
    pieces = marked_pieces(written, masked, np.zeros(len(masked)))
    assert "".join(piece["text"] for piece in pieces) == written
    return [piece["text"] for piece in pieces if piece["removed"]]


@pytest.mark.parametrize(
    ("written", "masked", "removed"),
    [
        ("The patient has TB. The cough eased.", "The cough eased.", ["The patient has TB"]),
        ("Be(TB)fore a cough, before.", "Before a cough, before.", ["Be(TB)fore"]),
    ],
)
def test_what_masking_removed_is_struck_out(written, masked, removed):
    assert struck_out(written, masked) == removed


def test_a_long_note_that_repeats_itself():
    assert struck_out("Cough. COVID-19. " * 5000, "Cough. " * 5000) == ["COVID-19"] * 5000
