"""The explanation of one case. Nothing is written to disk or to the cache."""

from dataclasses import asdict, replace
from typing import Any

from hilum.attribution.fields import field_evidence, interactions
from hilum.attribution.images import ImageExplainer
from hilum.attribution.memory import CaseImageStore
from hilum.attribution.probe import ExplainedCase, rounded
from hilum.attribution.words import note_evidence
from hilum.errors import HilumError, nearest_names
from hilum.features.text_store import TextStore
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.model.plain_answers import plain_answers
from hilum.tables.cells import fold
from hilum.tasks.protocol import Prevalence


def explain_case(
    model: Model,
    raw: Inputs,
    *,
    towards: str | None = None,
    coverage: float | None = None,
    prevalence: Prevalence | None = None,
    maps: bool = True,
) -> dict[str, Any]:
    """Why `model` answers as it does for the one unprepared case in `raw`, as data fit for JSON.

    Positive evidence speaks for the class `towards`, by default the predicted one. A case that
    cannot be scored raises `HilumError` with the cause that `predict` gives. Without `maps`, an
    image is only weighed as a whole.
    """
    if len(raw) != 1:
        raise HilumError(f"One case is explained at a time, and {len(raw)} were given.")
    asked = None if towards is None else explained_index(model, towards)
    image_store = CaseImageStore().sampled(model.scorer.sampling)
    raw = replace(raw, image_store=image_store, text_store=TextStore())
    filled = raw.cohort.filled()
    given = [name for name in model.columns if filled[name][0]]
    images = [
        ImageExplainer(model, image_store, name, cells[0])
        for name, cells in raw.cohort.images.items()
        if maps and name in given
    ]
    scores = model.score(raw, coverage, prevalence)
    if scores.errors[0]:
        raise HilumError(scores.errors[0])
    explained = asked
    if explained is None:
        explained = model.task.explained_by_default(scores.probabilities[0], scores.predictions[0])
    case = ExplainedCase(
        model,
        model.scorer.prepared(raw),
        explained,
        model.decision.logit_shift(model.task, prevalence),
    )

    fields = field_evidence(case)
    return {
        "label": model.task.label,
        "method": model.scorer.method,
        "wording": model.task.wording(),
        **plain_answers(model.task, scores)[0],
        "towards": model.task.explained()[explained],
        "log_odds": rounded(case.as_given),
        "inputs": _input_evidence(case, given),
        "images": [image.evidence(case) for image in images],
        "notes": [
            note_evidence(case, name, cells[0])
            for name, cells in raw.cohort.texts.items()
            if name in given
        ],
        "fields": fields,
        "interactions": interactions(case, fields),
        "attention": _attention(case),
        "missing": [name for name in model.columns if name not in given],
        "unread": [name for name, has in filled.items() if has[0] and name not in given],
    }


def explained_index(model: Model, name: str) -> int:
    names = model.task.explained()
    for index, known in enumerate(names):
        if fold(name) in (fold(known), fold(known).removeprefix("risk_")):
            return index
    raise HilumError(
        f"--towards names {name!r}, which is no class, finding or horizon of the model. "
        f"{nearest_names(name, names)}"
    )


def _input_evidence(case: ExplainedCase, given: list[str]) -> list[dict[str, Any]]:
    """Each input withheld, and then each alone."""
    inputs = {
        name: [column for column in columns if column in given]
        for name, columns in case.inputs.by_name().items()
    }
    inputs = {name: columns for name, columns in inputs.items() if columns}
    without = [case.withheld(columns) for columns in inputs.values()]
    alone = [case.withheld(set(given) - set(columns)) for columns in inputs.values()]
    return [
        {
            "name": name,
            "evidence": rounded(case.as_given - odds_without),
            "without": case.model.task.explained_value(odds_without),
            "alone": case.model.task.explained_value(odds_alone),
        }
        for name, odds_without, odds_alone in zip(
            inputs, *case.odds(without + alone).reshape(2, -1), strict=True
        )
    ]


def _attention(case: ExplainedCase) -> dict[str, Any] | None:
    attention = case.model.scorer.predictor.attention(case.inputs)
    return asdict(attention[0]) if attention else None
