import random

import numpy as np
import pytest
from checks.planted import cohort_of, notes_with, objects

from hilum.notes.words import terms
from hilum.prepare.disease_names import disease_names
from hilum.prepare.lexicon import Lexicon
from hilum.prepare.preparation import Preparation, Rules
from hilum.tasks.classes import Classes

NAMES = disease_names(Classes(label="dx", classes=("pneumonia", "other")))
mask = Preparation(names=NAMES, removes_results=True, whole_clauses=True).mask_text


@pytest.mark.parametrize(
    "phrase",
    [
        *("Treat as pneumonia.", "Impression: pneumonia.", "Admitted for pneumonia.", "CAP."),
        *("Findings consistent with pneumonia.", "Severe right lower lobe pneumonia (J18.1)."),
        *(
            "No evidence of pneumonia.",
            "Pneumonia? Yes.",
            "Pneumonia: N.",
            "However, PNA is likely.",
        ),
        *("Sputum culture was positive.", "初步诊断：社区获得性肺炎。", "因肺炎入院。"),
    ],
)
def test_a_note_with_the_diagnosis_reads_as_the_note_without(phrase):
    for note in ("Lives alone. {} Feels well.", "Lives alone. Feels well. {}"):
        assert terms(mask(note.format(phrase))) == terms(note.format(""))


@pytest.mark.parametrize(
    ("note", "masked"),
    [
        ("Presents with fever and pneumonia.", "Presents with fever."),
        ("Cough for three days due to pneumonia.", "Cough for three days."),
        (
            "Admitted for pneumonia with fever of 38.5 and dry cough.",
            "Fever of 38.5 and dry cough.",
        ),
        ("Opacity in the left base, likely pneumonia.", "Opacity in the left base."),
        ("Lives alone, treat as pneumonia, walks daily.", "Lives alone, walks daily."),
        ("Cough (likely pneumonia), tired.", "Cough, tired."),
        ("No pneumonia, effusion or pneumothorax.", "No effusion or pneumothorax."),
        ("No focal consolidation to suggest pneumonia.", "No focal consolidation."),
        ("Pneumonia without fever.", "Without fever."),
        ("Possible pneumonia with cough.", "Cough."),
        ("Fever: Y Pneumonia: N Cough: Y", "Fever: Y Cough: Y"),
        ("[x] Pneumonia [ ] Fever [x] Cough", "[ ] Fever [x] Cough"),
        ("Doctor: Had pneumonia?\nPatient: Yes, I did.\nDoctor: Cough?", "Doctor: Cough?"),
        ("IMPRESSION:\n1. Pneumonia.\n2. Old fracture.", "Old fracture."),
        ("IMPRESSION:\n1. Old fracture.", "Old fracture."),
        ("Cap refill is brisk.", "Cap refill is brisk."),
        ("发热三天，考虑肺炎，咳嗽。", "发热三天，咳嗽。"),
        ("咳嗽。诊断为肺炎伴发热。", "咳嗽。发热。"),
        ("无肺炎、咳嗽。", "无咳嗽。"),
    ],
)
def test_symptoms_stay_as_they_were_asserted(note, masked):
    assert mask(note) == masked


def test_any_text_loses_the_name_and_keeps_its_symptoms():
    chance, names = random.Random(0), Lexicon(NAMES)
    pieces = [
        *"\n.,;:()[]?-/，。\0",
        "cough",
        "no",
        "pneumonia",
        "肺炎",
        "and",
        "Dx:",
        "1.",
        "if",
        "Y",
    ]
    for _ in range(1500):
        note = " ".join(chance.choices(pieces, k=chance.randrange(16)))
        masked = mask(note)
        assert not names.occurs_in(masked), note
        assert ("cough" in masked.lower()) == ("cough" in note), note
        assert mask(masked) == masked, note


LABELS = np.arange(200) % 2
SAYS = LABELS * (np.arange(200) % 5 < 2) > 0


def prepared(notes):
    cohort = cohort_of(LABELS, texts={"notes": notes})
    return Preparation.fit(cohort, Rules(mask_words=("pneumonia",))).apply(cohort).texts


@pytest.mark.parametrize(
    "sentence",
    ["BPN.", "In summary, pneumonia, so antibiotics were started.", "考虑肺炎，建议住院治疗。"],
)
def test_abbreviations_and_the_companions_of_a_name_are_found_in_the_notes(sentence):
    plain, named = (
        notes_with(np.where(SAYS, said, ""), np.random.default_rng(0)) for said in ("", sentence)
    )
    assert list(map(terms, prepared(named)["notes"])) == list(map(terms, plain))


def test_notes_without_punctuation_lose_the_diagnosis_and_nothing_else():
    notes = objects(["lives with family" + " admitted for severe pneumonia" * int(n) for n in SAYS])
    assert set(prepared(notes)["notes"]) == {"lives with family"}


@pytest.mark.parametrize(("only_the_name", "stays"), [(SAYS, False), (np.arange(200) < 40, True)])
def test_a_column_goes_if_masking_empties_the_notes_of_one_class(only_the_name, stays):
    notes = objects(np.where(only_the_name, "Pneumonia.", "Lives alone.").tolist())
    assert ("notes" in prepared(notes)) == stays
