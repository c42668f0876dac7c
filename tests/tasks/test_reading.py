"""From label cells to each kind of task."""

import numpy as np
import pandas as pd
import pytest

from hilum import HilumError
from hilum.cohort.load import read_new
from hilum.tasks.finding_names import holds
from hilum.tasks.options import LabelOptions
from hilum.workflows.evaluate.run import with_label

ROWS = 60


def table(**columns):
    ages = np.random.default_rng(0).normal(60, 12, ROWS).round(1)
    filled = {name: (list(cells) * ROWS)[:ROWS] for name, cells in columns.items()}
    return pd.DataFrame({"age": ages, **filled})


def read_again(cohort, frame, **options):
    chosen = LabelOptions(**options)
    return read_new(frame, with_label(cohort.schema, chosen), chosen, labelled=True)


@pytest.mark.parametrize(
    ("cells", "options", "kind"),
    [
        (["ill", "well"], {}, "classes"),
        (range(10), {}, "classes"),
        (range(11), {}, "regression"),
        (["0.10", "<3.14", *range(20)], {}, "regression"),
        (range(12), {"task": "classes"}, "classes"),
        (["a", "b", "c"], {"order": ("c", "b", "a")}, "ordinal"),
        ([10, 2, -1], {"task": "ordinal"}, "ordinal"),
        (["a|b", "b", "No Finding"], {}, "multilabel"),
        (["a; b", "b", "none"], {}, "multilabel"),
        (["['a', 'b']", "['b']", "[]"], {}, "multilabel"),
        (["a, b", "b", "none"], {"task": "multilabel"}, "multilabel"),
    ],
)
def test_the_kind_is_inferred(read, cells, options, kind):
    cohort = read(table(label=cells), **options).cohort
    assert cohort.task.kind == kind
    if kind == "multilabel":
        assert cohort.labels[:3].tolist() == [[1, 1], [0, 1], [0, 0]]
    if kind == "ordinal":
        assert cohort.labels[:3, 0].tolist() == [2, 1, 0]


def test_the_spellings_of_yes_and_no_are_two_classes(read):
    cohort = read(table(label=["0", "1", "FALSE", "TRUE", "n", "Y", "no", "yes"])).cohort
    positive = cohort.class_indices == cohort.classes.index(cohort.task.positive)
    assert positive[:8].tolist() == [False, True] * 4
    again = read_again(cohort, table(label=["Nein", "Ja"])).cohort
    assert again.labels[:2].tolist() == cohort.labels[:2].tolist()


@pytest.mark.parametrize("cells", [["N", "F", "B"], ["0", "1", "2", "N"]])
def test_codes_that_only_look_like_yes_and_no_stay_apart(read, cells):
    assert len(read(table(label=cells)).cohort.classes) == len(cells)


def test_checked_is_positive_though_commoner(read):
    assert read(table(label=["Checked", "Checked", "Unchecked"])).cohort.task.positive == "Checked"


@pytest.mark.parametrize(
    ("label", "finding", "expected"),
    [
        *((label, "Pneumonia", True) for label in ("Viral pneumonia", "PNEUMONIA (left)")),
        *((label, "Pneumonia", True) for label in ("pneumonia + effusion", "Bronchopneumonia")),
        *((label, "Pneumonia", True) for label in ("['a', 'pneumonia']", "No effusion|Pneumonia")),
        *(
            (label, "Pneumonia", False)
            for label in ("No pneumonia", "non-pneumonia", "Pneumonitis")
        ),
        ("Pneumonia ruled out", "Pneumonia", False),
        ("Pneumonia/Viral/COVID-19", "covid-19", True),
        ("病毒性肺炎", "肺炎", True),
        ("非肺炎", "肺炎", False),
        ("Abnormal", "normal", False),
        ("No Finding", "No Finding", True),
        ("Grade II", "Grade I", False),
        ("-1", "1", False),
    ],
)
def test_a_finding_is_matched_inside_other_words(label, finding, expected):
    assert holds(label, finding) is expected


def test_the_spellings_taken_each_way_are_listed(read):
    reading = read(table(label=["Viral pneumonia", "Effusion"]), finding="Pneumonia")
    assert "Taken as Pneumonia: 'Viral pneumonia'." in reading.notices
    assert "Taken as other: 'Effusion'." in reading.notices


def test_an_unknown_label_is_masked_for_its_finding_alone(read):
    frame = table(a=["1.0", "", "-1.0", "0.0"], b=["", "1.0", "1.0"])
    with pytest.raises(HilumError, match=r"row 4, column 'a'.*--label-as -1\.0=unknown"):
        read(frame, label=("a", "b"), label_as="blank=0")
    cohort = read(frame, label=("a", "b"), label_as=["blank=0", "-1=unknown"]).cohort
    np.testing.assert_array_equal(cohort.labels[:4], [[1, 0], [0, 1], [np.nan, 1], [0, 0]])
    assert list(cohort.filled()) == ["age"]


def test_empty_cells_beside_yes_and_no_name_the_option(read):
    assert "--label-as blank=0" in " ".join(read(table(label=["1", "0", "", ""])).notices)


def test_classes_that_the_model_lacks_stop_until_they_are_renamed(read):
    cohort, other = read(table(label=["ill", "well"])).cohort, table(label=["sick", "sick", "well"])
    with pytest.raises(HilumError, match=r"'sick'.*--label-as"):
        read_again(cohort, other)
    assert read_again(cohort, other, label_as="sick=ill").cohort.labels[:3, 0].tolist() == [0, 0, 1]


def test_findings_are_read_from_a_table_of_the_other_shape(read):
    cohort = read(table(label=["Mass|Edema", "Edema", "No Finding"])).cohort
    columns = table(Oedema=[1, 0], mass=[0, 1])
    again = read_again(cohort, columns, label=("mass", "Oedema"), label_as="Oedema=Edema")
    assert again.cohort.labels[:2].tolist() == [[1, 0], [0, 1]]


def test_a_word_among_numbers_is_named(read):
    with pytest.raises(HilumError, match=r"row 22.*'haemolysed' is not a number"):
        read(table(label=[*range(20), "haemolysed"]))


@pytest.mark.parametrize(("header", "cells"), [("status", [1, 2]), ("censored", [0, 1])])
def test_a_doubtful_event_code_is_asked_for(read, header, cells):
    frame = table(**{header: cells}, days=range(1, 61))
    with pytest.raises(HilumError, match="--positive"):
        read(frame, label=header, follow_up="days")
    cohort = read(frame, label=header, follow_up="days", positive=str(cells[0])).cohort
    assert cohort.labels[:2].tolist() == [[1, 1], [2, 0]]


def test_the_follow_up_and_its_relatives_are_never_inputs(read):
    random = np.random.default_rng(0)
    days = random.integers(1, 60, ROWS)
    stay = np.minimum(days, random.integers(1, 40, ROWS))
    frame = table(c1=["dead", "alive"], c2=days, c3=days / 30.4, c4=stay, c5=range(8))
    assert list(read(frame, label="c1", follow_up="c2").cohort.filled()) == ["age", "c5"]


def test_a_horizon_past_the_follow_up_is_refused(read):
    with pytest.raises(HilumError, match=r"--horizon 365.*unit of 'months'"):
        read(table(label=[0, 1], months=range(1, 61)), follow_up="months", horizon=(365,))


def test_an_option_of_another_kind_is_refused_by_name(read):
    with pytest.raises(HilumError, match=r"--positive does not apply.*regression"):
        read(table(label=range(30)), positive="3")
