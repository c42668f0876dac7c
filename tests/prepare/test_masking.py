import numpy as np
import pytest

from hilum.prepare.disease_names import disease_names
from hilum.prepare.preparation import Preparation
from hilum.tasks.classes import Classes

NAMES = (
    *("COVID-19", "covid19", "Covid 19", "COVID‑19", "ＣＯＶＩＤ－１９", "coronavrius"),
    *("coronaviruses", "corona virus", "SARS-CoV-2", "SARS CoV2", "2019-nCoV", "nCoV"),
    *("novel coronavirus", "Coronavirus disease 2019 (COVID-19)", "新冠", "新型冠状病毒"),
)


def masker(*classes, label="diagnosis", mask=(), results=False):
    names = disease_names(Classes(label=label, classes=classes), mask)
    return Preparation(names=names, removes_results=results).mask_text


@pytest.mark.parametrize(
    ("note", "without"),
    [
        ("Cough. {}. Fever.", "Cough. Fever."),
        ("{} pneumonia. Cough.", "Pneumonia. Cough."),
        ("{} cough fever", "cough fever"),
        ("cough fever {}", "cough fever"),
        ("Viral pneumonia ({}), day 3.", "Viral pneumonia, day 3."),
        ("cough, {}, fever", "cough, fever"),
        ("Cough (fever, {}).", "Cough (fever)."),
        ('Cough ?{} and "{}" fever', "Cough and fever"),
        ("A {}-like picture", "A like picture"),
        ("No {}.", "No."),
        ("Cough. The patient has {}.", "Cough."),
        ("- cough\n- {}\n- fever", "- cough\n- fever"),
        ("Patient: {}\nDoctor: Rest.", "Patient:\nDoctor: Rest."),
        ("发热，{}，咳嗽。", "发热，咳嗽。"),
        ("考虑{}感染", "考虑感染"),
        ("{}", ""),
    ],
)
def test_a_note_with_the_name_becomes_the_note_without(note, without):
    mask = masker("COVID-19", "other")
    assert {mask(note.format(name, name)) for name in NAMES} == {without}
    assert mask(without) == without


def test_an_unfinished_clause_goes_with_or_without_the_name():
    mask = masker("COVID-19", "other")
    assert mask("The patient has COVID-19. Cough.") == mask("The patient has . Cough.")


@pytest.mark.parametrize(
    ("classes", "label", "named"),
    [
        (("TB", "No Finding"), "label", "tuberculosis, 肺结核"),
        (("yes", "no"), "went_icu", "ICU, intensive care unit"),
        (("0", "1"), "HasPneumothorax", "pneumothoraces"),
        (("non-edema", "edema"), "class", "Oedema"),
        (("肺炎", "非肺炎"), "诊断", "pneumonias, 肺炎"),
        (("Zorblax fever", "none"), "result", "ZORBLAX-fevers"),
    ],
)
def test_names_come_from_classes_and_header_and_spare_everyday_words(classes, label, named):
    plain = "Yes, went home. No other finding, none, not 1 coronary result, non-smoker, 非 诊断"
    assert masker(*classes, label=label)(f"{plain}, {named}") == plain


def test_words_given_by_the_user():
    mask = masker("a", "b", mask=("remdesivir", "no", "flu"))
    assert mask("A day of Remdesivir, no influenza, no fluid") == "A day of, no, no fluid"


@pytest.mark.parametrize(
    "statement",
    [
        "Nasopharyngeal swab RT-PCR was positive for SARS-CoV-2",
        "The patient tested negative",
        "Laboratory-confirmed COVID-19",
        "Sputum culture: +ve",
        "PCR (-)",
        "咽拭子核酸检测呈阳性",
    ],
)
def test_statements_of_a_result(statement):
    mask = masker("COVID-19", "other", results=True)
    assert mask(f"Cough. {statement}. Opacity detected.") == "Cough. Opacity detected."


def test_any_text_keeps_its_other_words_and_loses_the_name():
    random = np.random.default_rng(0)
    pieces = [*" \n\t.,;:()[]\"'?+-/，。\0", " cough ", " no ", " COVID-19 ", " 新冠 ", "é", " İ "]
    mask = masker("COVID-19", "other")
    for _ in range(500):
        note = "".join(random.choice(pieces, 12))
        masked = mask(note).lower()
        assert "covid" not in masked
        assert "冠" not in masked
        assert [masked.count(word) for word in ("cough", "no")] == [
            note.count(word) for word in ("cough", "no")
        ]
