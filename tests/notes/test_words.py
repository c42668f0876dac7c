import random
import unicodedata

import pytest

from hilum.notes.sentences import sentences
from hilum.notes.words import terms, words

PIECES = [
    *(
        "no",
        "not",
        "Fever",
        "but",
        "or",
        "negative",
        "don’t",
        "Straße",
        "İ",
        "ﬁ",
        "ＣＴ",
        "e\u0301",
    ),
    *(
        "无",
        "发热",
        "不",
        "咳",
        "阴性",
        "℃",
        "½",
        "12",
        "2020",
        "Doctor:",
        "医生：",
        "\ufeff",
        "😷",
    ),
    *" \n\r\t.,:?-_'，。、   ",
]


def test_spelling_is_folded_and_spans_point_into_the_text_given():
    text = "ﬁbrosis on ＣＴ, Œde\u0300me, Straße"
    assert [(word.term, text[word.start : word.end]) for word in words(text)] == [
        ("fibrosis", "ﬁbrosis"),
        ("on", "on"),
        ("ct", "ＣＴ"),
        ("œdème", "Œde\u0300me"),
        ("strasse", "Straße"),
    ]


def test_chinese_gives_characters_and_pairs():
    assert terms("肺炎，CT影") == ["肺", "肺炎", "炎", "ct", "影"]


def test_long_numbers_are_no_words():
    assert terms("MRN4471902 SpO2 92 H1N1 500mg 2020") == ["mrn", "spo2", "92", "h1n1", "mg"]


def test_words_terms_and_spans_agree_on_random_text():
    chance = random.Random(0)
    for _ in range(1000):
        text = "".join(chance.choices(PIECES, k=chance.randrange(25)))
        found = words(text)
        assert [word.marked_term for word in found] == terms(text)
        for word in found:
            source = unicodedata.normalize("NFKC", text[word.start : word.end]).casefold()
            assert word.term in source.replace("’", "'").replace("\ufeff", "")


@pytest.mark.parametrize("filler", ["no ", "no a, ", " ", ".", "a.", "9", "\n", "无", "\u0301"])
def test_a_huge_repetitive_note_is_read_to_its_end(filler):
    text = filler * (60_000 // len(filler)) + "\nCough."
    assert terms(text)[-1] == "cough"
    assert sentences(text)[-1] == "Cough."
