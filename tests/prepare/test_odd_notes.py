"""What holds for any text, from splitting it to masking it."""

import random

import pytest

from hilum.notes.dialogue import turns
from hilum.notes.sentences import sentences
from hilum.notes.tokens import token_spans, tokens
from hilum.prepare import cutting
from hilum.prepare.disease_names import disease_names
from hilum.prepare.lexicon import Lexicon
from hilum.prepare.preparation import Preparation
from hilum.tasks.classes import Classes

NAMES = disease_names(Classes(label="icu", classes=("COVID-19", "tuberculosis")))
MASKING = Preparation(names=NAMES, removes_results=True)
PIECES = (
    *("COVID-19", "sars", "cov", "2", "corona", "virus", "intensive", "care", "tb", "新", "冠"),
    *("pcr", "swab", "positive", "negative", "核酸", "阳性", "was", "the", "patient", "的", "no"),
    *("Doctor:", "医生：", "Dr.", "38.5", "'s", "ve", "cough", "\r\n"),
    *".,;:!?()[]\"'*+-/#。，、 \n\t\0ßİﬁ½…㎎Ｃ\u0301\u00ad\ufeff\u2028\ud800",
)


def odd_notes(count):
    chance = random.Random(0)
    for _ in range(count):
        pieces = chance.choices(PIECES, k=chance.randrange(25))
        yield "".join(piece + chance.choice(("", " ", " ")) for piece in pieces)


def letters(texts):
    return list(filter(str.isalnum, "".join(texts)))


def test_splitting_loses_no_letter():
    for note in odd_notes(1000):
        spans = token_spans(note)
        assert len(spans) == len(tokens(note))
        inside = {at for start, end in spans for at in range(start, end)}
        assert inside >= {at for at, letter in enumerate(note) if letter.isalnum()}
        assert letters(sentences(note)) == letters(turn.text for turn in turns(note))


def test_masking_leaves_no_name_and_nothing_more_to_mask():
    names = Lexicon(NAMES)
    for note in odd_notes(2000):
        masked = MASKING.mask_text(note)
        assert not names.occurs_in(masked), note
        assert MASKING.mask_text(masked) == masked, note


@pytest.mark.parametrize("note", ["Cough, intensive COVID care.", "Cough, swab + TB."])
def test_what_a_cut_brings_together_goes_too(note):
    assert MASKING.mask_text(note) == "Cough."


def test_a_long_run_of_question_marks_is_passed_over():
    """Trying each of its starts against each of its ends would outlast any test run."""
    marks = "?#" * 250_000
    assert cutting.cut(f"TB cough {marks} fever", [(0, 2)]) == f"Cough {marks} fever"


def test_many_cuts_in_a_row_do_not_reread_what_came_before(monkeypatch):
    read = []
    separator = cutting._separator
    monkeypatch.setattr(cutting, "_separator", lambda text: read.append(text) or separator(text))
    note = "cough " * 500 + "fever" + ". TB" * 500
    assert MASKING.mask_text(note).endswith("cough fever.")
    assert sum(map(len, read)) < 5 * len(note)
