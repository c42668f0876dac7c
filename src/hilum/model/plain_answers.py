"""Answers as plain data, from which explanations and the served page are written."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

from hilum.model.model import Scores
from hilum.tasks.protocol import Task

Answer = Mapping[str, Any]
"""One of `plain_answers`."""


def plain_answers(task: Task, scores: Scores) -> list[dict[str, Any]]:
    """One per case. `probabilities` has each class, finding or horizon.

    The other keys are those of `predict`, with lists where it joins names.
    """
    columns = task.estimate_columns(scores.probabilities, scores.predictions)
    cells = {name: column.tolist() for name, column in columns.items()}
    chances = {name: cells.pop(name) for name in columns if name.startswith(("p_", "risk_"))}
    names = task.explained()

    def answer(case: int) -> dict[str, Any]:
        possible = list(compress(names, scores.sets[case]))
        found = {
            "probabilities": {name.removeprefix("p_"): own[case] for name, own in chances.items()},
            **{name: own[case] for name, own in cells.items()},
            "unit": task.answer_unit(),
            "prediction_set": possible,
            "undecided": bool(scores.undecided[case].any()),
            "unfamiliar_inputs": [name for name, flags in scores.unfamiliar.items() if flags[case]],
            "incomplete": bool(scores.incomplete[case]),
            "chiefly_missing": [name for name, flags in scores.gaps.items() if flags[case]],
        }
        if task.independent:
            found["findings"] = list(compress(names, scores.predictions[case]))
            found["undecided_findings"] = list(compress(names, scores.undecided[case]))
            possible += [found["prediction"]] * (not found["findings"])
        return found

    return [answer(case) for case in range(len(scores.errors))]


def unlike_training(answer: Answer) -> list[str]:
    """The unfamiliar inputs that were given. Missing ones would hide a photograph among films."""
    return [name for name in answer["unfamiliar_inputs"] if name not in answer["chiefly_missing"]]
