import random

import pytest

from hilum.notes.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Fever of 38.5 today.", "Any cough?", "No!"],
        ["Seen by Dr. Lee.", "Grew S. aureus, e.g. in sputum.", "take it b.i.d. for a week."],
        ["1. Opacity.", "2. No effusion."],
        ['He said "it hurts."', "Then he left"],
        ["Aged 54.", "Takes vitamin C.", "See example.org/page now."],
        ["发热三天。", "咳嗽吗？", "体温38.5度！"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_missing_spaces():
    assert sentences("I cough.It hurts.发热。咳嗽") == ["I cough.", "It hurts.", "发热。", "咳嗽"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_line_ends_a_sentence_unless_it_was_wrapped(newline):
    lines = ["Fever", "The radiograph taken on admission shows no", "effusion", "Doctor: Rest"]
    assert sentences(newline.join(lines)) == ["Fever", f"{lines[1]} effusion", "Rest"]


def test_no_letter_is_lost():
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices("aB1肺 .?。\n\r)", k=chance.randrange(60)))
        kept = "".join(sentences(text))
        assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
