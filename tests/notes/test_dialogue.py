import pytest

from hilum.notes.dialogue import Turn, turns


@pytest.mark.parametrize(
    "text",
    [
        "Patient:\nI cough.\nDoctor:\nSince when?",
        "\ufeffPATIENT : I cough.\r\n\r\n  Dr.: Since when?\r\n",
        "Patient: I cough. Doctor: Since when?",
        "病人：\nI cough.\n医生：Since when?",
    ],
)
def test_ways_of_writing_a_dialogue(text):
    assert turns(text) == [Turn("patient", "I cough."), Turn("doctor", "Since when?")]


def test_a_plain_note_is_one_turn_without_a_speaker():
    note = "Findings: opacity.\nTold the patient: rest."
    assert turns(note) == [Turn("", note)]
    assert turns(" \n") == []


@pytest.mark.parametrize(
    ("language", "labels"),
    [("English", ("Patient:", "Doctor:")), ("Chinese", ("病人：", "医生："))],
)
def test_every_labelled_line_of_real_dialogues_opens_a_turn(data, language, labels):
    text = (data / f"covid-dialogue/COVID-Dialogue-Dataset-{language}.txt").read_text("utf-8")
    lines = [line.strip() for line in text.splitlines()]
    expected = [("patient", "doctor")[labels.index(line)] for line in lines if line in labels]
    assert [turn.speaker for turn in turns(text)] == ["", *expected]
