import random
import textwrap
from collections import Counter

import numpy as np
import pytest

from benchmarks.quality.notes import mean_f1, reports
from hilum.notes.words import terms
from hilum.prepare.vocabulary import Vocabulary
from hilum.privacy import Holders

READ = {
    "effusion": (
        "No change in the effusion.",
        "No appreciable change in the left pleural effusion.",
        "No significant increase in the left pleural effusion.",
        "No pneumothorax or worsening of the effusion.",
        "The effusion has nearly resolved.",
        "The effusion has not completely cleared.",
        "Near-complete resolution of the effusion.",
        "An effusion not seen on the prior study.",
        "No pneumothorax, small effusion and atelectasis.",
        "Effusion likely reflects heart failure.",
        "Seen in May with effusion.",
        "Fever: N Effusion: Y",
        "Effusion: 0.5 litres",
        "[ ] fever [x] effusion",
        "Fever [ ] Effusion [x]",
        "NO PNEUMOTHORAX OR FOCAL AIRSPACE CONSOLIDATION\nLEFT EFFUSION\nOLD FRACTURE",
        "NO EVIDENCE OF PNEUMOTHORAX OR CONSOLIDATION\nIMPRESSION: EFFUSION.",
    ),
    "no_effusion": (
        *(f"Effusion: {no}" for no in ("N", "0", "false", "-", "neg", "none seen", "absent")),
        *("Effusion [ ]", "☐ effusion", "-ve effusion", "Effusion -ve", "Effusion=0, cough=1"),
        "Cough: Y Effusion: N Chest pain: Y",
        "[x] fever [ ] effusion",
        "Effusion is not definitely seen.",
        "The effusion, opacity and edema have cleared.",
        "No consolidation, pleural effusion.",
        "There is no blunting of either costophrenic angle to suggest a large effusion.",
        "No findings suspicious for effusion.",
        "THERE IS NO EVIDENCE OF FOCAL CONSOLIDATION OR\nPLEURAL EFFUSION.",
        "NO CONSOLIDATION OR\r\nEFFUSION",
    ),
    "maybe_effusion": (
        *("Possible effusion.", "?effusion", "Effusion is likely.", "Scar versus effusion."),
        "A pleural effusion cannot be entirely ruled out.",
        "Effusion has not yet been excluded.",
        "Difficult to exclude an effusion.",
        "Blunting may represent a small effusion.",
        "No pneumothorax, possible effusion.",
        "Return if you have fever or effusion.",
        "Evaluate for effusion.",
        "Effusion: unknown",
    ),
}


@pytest.mark.parametrize(("term", "text"), [(term, text) for term in READ for text in READ[term]])
def test_a_finding_is_stated_denied_or_uncertain(term, text):
    assert [each for each in terms(text) if each.endswith("effusion")] == [term]


@pytest.mark.parametrize("text", ["不排除肺炎", "肺炎待排", "考虑肺炎", "如有肺炎请复诊"])
def test_doubt_in_chinese(text):
    assert "maybe_肺炎" in terms(text)


def test_wrapped_text_reads_as_the_unwrapped():
    chance = random.Random(0)
    prose = [
        text for texts in READ.values() for text in texts if text[-1] == "." and text.isprintable()
    ]
    for _ in range(300):
        note = " ".join(chance.choices(prose, k=4))
        cased = chance.choice((note, note.upper()))
        wrapped = textwrap.fill(cased, chance.randrange(30, 90), break_on_hyphens=False)
        assert terms(wrapped) == terms(note), wrapped


def test_only_a_vocabulary_that_marks_doubt_tells_it_from_a_statement():
    notes = [Counter(terms(text)) for text in ("Effusion.", "Possible effusion.")]
    fitted = Vocabulary.fit(notes * 5, Holders(np.arange(10), np.ones(10, bool)))
    assert (fitted.vectors(notes)[:, fitted.index["effusion"]] > 0).tolist() == [True, False]
    earlier = Vocabulary(terms=["effusion"], idf=np.ones(1))
    assert earlier.vectors(notes).tolist() == [[1], [1]]


@pytest.mark.usefixtures("data")
def test_real_reports_are_read_as_people_coded_them():
    assert mean_f1(reports(), terms)["held out"] > 0.86
