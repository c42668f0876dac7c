import pytest

from hilum.errors import HilumError


def table(**counts):
    labels = [name for name, count in counts.items() for _ in range(count)]
    return "age,label\n" + "".join(f"{30 + n % 7},{name}\n" for n, name in enumerate(labels))


def test_spellings_are_one_class_and_exclusions_are_counted(read):
    counts = {"Flu": 4, " flu ": 1, "FLU": 1, "None": 5, "rare": 4, "todo": 2, "?": 1, "": 1}
    reading = read(table(**counts))
    assert reading.cohort.schema.task.classes == ("Flu", "None")
    assert reading.cohort.class_indices.tolist() == [0] * 6 + [1] * 5
    assert [step.cases for step in reading.flow] == [19, 15, 11]
    assert "4 rows (2 'todo', 1 '?', 1 empty)" in reading.notices[0]
    assert "'rare' (4)" in reading.notices[-1]


def test_the_unlabelled_words_can_be_changed(read):
    task = read(table(a=5, unknown=5, later=5), unlabelled=("later",)).cohort.schema.task
    assert task.classes == ("a", "unknown")


def test_a_class_is_counted_in_patients(cases, read):
    few = cases(patient=["a", "b", "a", "c", "a", "d", "a", "e", "a", "f", "a", "g"])
    with pytest.raises(HilumError, match=r"two classes .* 'ill' \(1\)"):
        read(few)
    assert len(read(few, strict=False).cohort) == 12
    assert read(table(ill=3), strict=False).cohort.schema.task.classes == ("ill",)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        *[("yes", "no"), ("1", "0"), ("2", "1"), ("+", "-"), ("Y", "N"), ("True", "False")],
        *[("COVID", "NonCOVID"), ("pneumonia", "Normal"), ("flu", "other"), ("阳性", "阴性")],
        *[("severe", "non-severe"), ("Effusion", "No Finding"), ("abnormal", "normal")],
    ],
)
def test_the_positive_class_by_meaning_even_when_commoner(read, positive, negative):
    assert read(table(**{positive: 9, negative: 5})).cohort.schema.task.positive == positive


def test_otherwise_the_positive_class_is_the_rarer_or_the_named(read):
    assert read(table(viral=5, bacterial=9)).cohort.schema.task.positive == "viral"
    assert read(table(a=5, b=9), positive="B").cohort.schema.task.positive == "b"


def test_a_finding_against_the_rest(read):
    labels = table(**{"Effusion|Pneumonia": 3, "Pneumonia/Viral": 3, "No pneumonia": 5, "todo": 1})
    cohort = read(labels, finding="pneumonia").cohort
    assert cohort.schema.task.classes == ("other", "Pneumonia")
    assert cohort.schema.task.positive == "Pneumonia"
    assert cohort.class_indices.tolist() == [1] * 6 + [0] * 5


def test_an_order_may_name_a_class_that_is_too_small(read):
    labels = table(Severe=5, Mild=5, Critical=5, Dead=1)
    cohort = read(labels, order=("mild", "severe", "critical", "dead")).cohort
    assert cohort.schema.task.classes == ("Mild", "Severe", "Critical")
    assert cohort.schema.task.ordered
    assert cohort.class_indices[::5].tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": ("mild", "worse")}, "lacks 'worst'"),
        ({"order": ("mild", "wors", "worst")}, "'wors', which is no class"),
        ({"positive": "mild"}, "needs two classes"),
        ({"finding": "mil"}, "nearest names are 'mild'"),
    ],
)
def test_bad_task_options(read, options, cause):
    with pytest.raises(HilumError, match=cause):
        read(table(mild=5, worse=5, worst=5), **options)
