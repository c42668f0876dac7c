import pytest

from hilum.cohort.spellings import respellings


@pytest.mark.parametrize(
    ("known", "cells", "expected"),
    [
        (["male", "female"], ["m", "f", "男"], ["male", "female", "male"]),
        (["yes", "no"], ["true", "f", "0"], ["yes", "no", "no"]),
        (["positive", "negative"], ["pos", "not detected"], ["positive", "negative"]),
        (["ex-smoker", "never"], ["ex smoker", "ex_smoker"], ["ex-smoker"] * 2),
        (["yes", "no"], ["1", "2"], ["1", "2"]),
        (["yes", "no"], ["m", "f"], ["m", "f"]),
        (["m", "f"], ["1", "0"], ["1", "0"]),
        (["h", "m"], ["male", "female"], ["male", "female"]),
        (["a+", "<5", "1-2"], ["a-", ">5", "12"], ["a-", ">5", "12"]),
    ],
)
def test_only_what_is_plainly_the_same_is_respelled(known, cells, expected):
    changes = respellings(cells, known, usual=cells)
    assert [changes.get(cell, cell) for cell in cells] == expected
