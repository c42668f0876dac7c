import gc
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from checks.planted import cohort_of, notes_with, objects

from hilum.prepare.preparation import Preparation, Rules

LABELS = np.arange(200) % 2
seeds = pytest.mark.parametrize("seed", range(4))


def fit(labels=LABELS, rules=None, **changes):
    return Preparation.fit(cohort_of(labels, **changes), rules or Rules())


def said_by(ill, well, sentence, seed):
    random = np.random.default_rng(seed)
    says = random.random(200) < np.where(LABELS, ill, well)
    return {"notes": notes_with(np.where(says, sentence, ""), random)}


@seeds
@pytest.mark.parametrize(
    ("ill", "well", "sentence"),
    [(1, 0.02, "Crackles."), (0.7, 0, "Was started on zorblax."), (1, 0, "服用瑞德西韦片。")],
)
def test_a_word_that_gives_the_label_goes_without_trace(seed, ill, well, sentence):
    cohort = cohort_of(LABELS, texts=said_by(ill, well, sentence, seed))
    masked = Preparation.fit(cohort, Rules()).apply(cohort).texts["notes"]
    assert masked.tolist() == said_by(0, 0, sentence, seed)["notes"].tolist()


@seeds
@pytest.mark.parametrize(
    ("ill", "well", "sentence"),
    [(0.85, 0.15, "Zorblax."), (0.7, 0, "Crackles."), (1, 0, "Yes."), (0.3, 0.3, "PCR positive.")],
)
def test_honest_findings_and_everyday_words_stay(seed, ill, well, sentence):
    assert fit(texts=said_by(ill, well, sentence, seed)).mask_text(sentence) == sentence


def test_a_result_that_goes_with_the_label_is_removed_unless_masking_is_off():
    texts = said_by(0.3, 0.02, "PCR positive.", 0)
    note = "Cough. Swab confirmed COVID-19."
    assert fit(texts=texts).mask_text(note) == "Cough."
    assert fit(texts=texts, rules=Rules(mask=False)).mask_text(note) == note


def test_a_word_of_few_patients_is_never_stored():
    groups = np.where(LABELS, np.arange(200) % 8, np.arange(200) + 8)
    assert fit(texts=said_by(1, 0, "Smithson.", 0), groups=groups).removed_words == []


@seeds
def test_columns_that_leak_are_dropped_and_strong_ones_stay(seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=200)
    leaking = {"dose": 10 * LABELS + noise, "ordered": np.where(LABELS, noise, np.nan)}
    numbers = {**leaking, "crp": 2.33 * LABELS + noise, "Days to death": noise, "dead_space": noise}
    categories = {
        "ward": objects(random.choice(["a", "b"], 200) + LABELS.astype(str)),
        "PCR": objects(np.where(LABELS & (noise > -0.6), "pos", "neg")),
        "smoker": objects(np.where(noise > np.where(LABELS, -0.6, 1.3), "yes", "no")),
        "bed": objects(map(str, range(200))),
        "nasal discharge": objects(["no"] * 200),
    }
    texts = {"impression": objects(np.where(LABELS, "COVID-19", "other"))}
    cohort = cohort_of(LABELS, numbers=numbers, categories=categories, texts=texts)
    preparation = Preparation.fit(cohort, Rules())
    assert set(preparation.dropped) == {*leaking, "Days to death", "ward", "PCR", "impression"}
    prepared = preparation.apply(replace(cohort, categories={}))
    assert list(prepared.filled()) == ["crp", "dead_space"]
    assert "dose" not in Preparation.fit(cohort, Rules(keep=("dose",))).dropped


def test_a_column_may_separate_a_group_of_classes():
    labels = np.arange(200) % 4
    numbers = {"count": np.random.default_rng(0).normal(size=200) + 10 * (labels % 2)}
    dropped = fit(labels, classes=("w", "x", "y", "z"), numbers=numbers).dropped
    assert "w, y from the rest" in dropped["count"]


def test_prediction_keeps_no_note_in_memory():
    class Note(str):
        pass

    preparation = fit(texts=said_by(1, 0, "Zorblax.", 0))
    note = Note("Private cough.")
    remembered = weakref.ref(note)
    preparation.mask_text(note)
    del note
    gc.collect()
    assert remembered() is None


def test_a_saved_preparation_masks_without_the_fitting_code():
    saved = fit(texts=said_by(1, 0, "Zorblax.", 0)).model_dump_json()
    script = """
import sys
from hilum.prepare.preparation import Preparation
print(Preparation.model_validate_json(sys.argv[1]).mask_text("Cough, zorblax, nCoV."))
print({"hilum.prepare.leaks", "sklearn", "scipy"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script, saved], text=True)
    assert output.split() == ["Cough.", "set()"]
