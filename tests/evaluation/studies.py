"""Simulated studies for the tests of the summary and the report."""

from dataclasses import replace

import numpy as np

from hilum.cohort.cases import Cohort, FlowStep
from hilum.cohort.schema import Column, Role, Schema
from hilum.evaluation.study import Study
from hilum.tasks.classes import Classes, as_labels

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)
FINDING = {
    "kind": "label-in-text",
    "severity": "warning",
    "columns": ["notes"],
    "message": "The note of Zebulon Quartermain states the result.",
    "public_message": "Some notes state the result.",
    "remedy": "Check that notes were written before the diagnosis.",
    "effect": 0.0125,
    "measure": "share of notes",
    "evidence": {
        "quotes": ["Zebulon tested positive"],
        "words": ["quartermain"],
        "rows": [17, 23],
        "values": {"seen by Dr Okafor": {"covid": 2.0, "other": 0.5}},
        "pictures": [{"caption": "Zebulon's film", "png": PIXEL}],
    },
}


def simulated_study(classes=("covid", "other"), cases=240, ordered=False, seed=0, **changes):
    """Two cases a patient. The first two patients are alone at their sites."""
    random = np.random.default_rng(seed)
    groups = np.arange(cases) // 2

    def per_patient(choices):
        return random.choice(choices, size=cases)[groups]

    def answers(strength, scored=True):
        signal = np.eye(len(classes))[labels] * strength + random.normal(size=(cases, len(classes)))
        odds = np.exp(strength * signal)
        return np.where(np.c_[scored], odds / odds.sum(axis=1, keepdims=True), np.nan)

    labels = per_patient(len(classes))
    sites = per_patient(["North", "South", "East"]).astype(object)
    sites[:2], sites[2:4] = "Tiny Clinic", "Remote Hut"
    has_notes = per_patient([True, True, False])
    roles = {"film": Role.IMAGE, "notes": Role.TEXT, "Age": Role.NUMBER, "sex": Role.CATEGORY}
    positive = classes[0] if len(classes) == 2 else None
    cohort = Cohort(
        schema=Schema(
            columns=tuple(Column(name=name, role=role) for name, role in roles.items()),
            task=Classes(label="diagnosis", classes=classes, positive=positive, ordered=ordered),
        ),
        rows=np.arange(cases),
        lines=np.arange(cases) + 2,
        patients=np.array([f"MRN{group:05}" for group in groups], dtype=object),
        groups=groups,
        sites=sites,
        times=groups.astype(float),
        labels=as_labels(labels),
        errors=np.full(cases, "", dtype=object),
        images={"film": np.full(cases, "film.png", dtype=object)},
        texts={"notes": np.where(has_notes, "A cough.", "").astype(object)},
        numbers={"Age": per_patient([25, 39.9, 40, 55, 70, 85, np.nan])},
        categories={"sex": per_patient(["f", "m"]).astype(object)},
    )
    probabilities, patients = answers(1.4), groups.max() + 1
    study = Study(
        cohort=cohort,
        probabilities=probabilities,
        predictions=probabilities.argmax(axis=1),
        scheme="patient",
        folds=5,
        other_schemes={
            "row": answers(1.8),
            "site": answers(0.6),
            "time": answers(1.2, groups > 0.7 * patients),
        },
        commonest=np.bincount(labels, minlength=len(classes)) + random.random(probabilities.shape),
        alone={"film": answers(1.0), "notes": answers(0.8, has_notes)},
        present={"film": np.ones(cases, dtype=bool), "notes": has_notes},
        inputs=list(roles),
        flow=[
            FlowStep("In the table", cases + 3, patients + 2),
            FlowStep("Analysed", cases, patients),
        ],
        findings=[FINDING],
        actions=["Disease names were removed from notes."],
        method="auto",
        method_summary="One model per input, fused by weights learned out of fold.",
        settings={"size": 224},
        encoders=[{"name": "an-encoder", "licence": "Apache-2.0"}],
        tables={"Weight of each input": [{"input": "film", "weight": np.float32(0.625)}]},
        decision={"coverage": 0.9, "prevalence": np.nan},
        version="1.2.3",
    )
    return replace(study, **changes)


def external_study(study, selection=slice(None)):
    probabilities = study.probabilities[selection]
    return Study(study.cohort.take(selection), probabilities, probabilities.argmax(axis=1))
