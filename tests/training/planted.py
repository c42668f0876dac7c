"""Simulated cases with a signal planted in one input, for the tests of the network methods."""

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Schema
from hilum.imaging.read import Picture
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Run
from hilum.probability import softmax
from hilum.stats.class_metrics import auroc
from hilum.tasks.classes import Classes

WORDS = ["seen", "today", "clinic", "stable", "walks", "daily", "tablets", "review", "home", "eats"]


def cohort_of(count, **columns):
    rows, blank = np.arange(count), np.full(count, "", dtype=object)
    schema = Schema(columns=(), task=Classes(label="label", classes=("well", "ill")))
    ids, labels = cells(map(str, rows)), rows[:, None] % 2.0
    return Cohort(schema, rows, rows, ids, rows, blank, rows * np.nan, labels, blank, **columns)


def cells(values):
    return np.array(list(values), dtype=object)


def planted(signal, count=120, images=("film",), frames=1):
    """Cases whose label shows only in the column `signal`. Other inputs are sometimes missing."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % 2

    def shown(column):
        return labels if column == signal else random.integers(0, 2, count)

    def sometimes(column, values, missing):
        return (
            values if column == signal else np.where(random.random(count) < 0.15, missing, values)
        )

    def picture(marked):
        pixels = random.normal(90, 20, (random.integers(1, frames + 1), 64, 64))
        top, left = random.integers(10, 38, 2)
        pixels[:, top : top + 16, left : left + 16] += 90 * marked
        return Picture(pixels.clip(0, 255).astype(np.uint8), 64, 64, "PNG")

    def note(ill):
        words = [*random.choice(WORDS, random.integers(4, 20)), "咳嗽加重" if ill else "睡眠良好"]
        return " ".join(random.permutation(words))

    numbers = {
        name: random.normal(size=count) + 3 * shown(name) for name in ("crp", "age", "pulse")
    }
    cohort = cohort_of(
        count,
        images={name: sometimes(name, cells(map(picture, shown(name))), None) for name in images},
        texts={"notes": sometimes("notes", cells(map(note, shown("notes"))), "")},
        numbers={name: sometimes(name, values, np.nan) for name, values in numbers.items()},
        categories={"ward": sometimes("ward", cells("ab"[side] for side in shown("ward")), "")},
    )
    return Inputs(cohort), labels


def fit_and_score(method, inputs, labels, preset="default", **changes):
    """A fit to the first two thirds of the cases, and its AUROC on the rest."""
    learned = np.arange(len(labels)) < 2 * len(labels) // 3
    settings = method.configure(preset, changes)
    fitted = method.fit(inputs.take(learned), labels[learned, None], settings, Run())
    return fitted, auroc(labels[~learned], softmax(fitted.predictor.logits(inputs.take(~learned))))
