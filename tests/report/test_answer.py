"""An answer in words never contradicts itself."""

import numpy as np
import pytest

from hilum.model.model import Scores
from hilum.model.plain_answers import plain_answers
from hilum.report.answer import in_words
from hilum.tasks.class_decision import ClassDecision
from hilum.tasks.classes import Classes
from hilum.tasks.options import DecisionOptions

TASK = Classes(label="diagnosis", classes=("COVID-19", "other"), positive="COVID-19")
CLEAN = {"unfamiliar_inputs": [], "chiefly_missing": [], "incomplete": False}


@pytest.mark.parametrize("options", [{}, {"threshold": 0.05}, {"sensitivity": 0.99}])
@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_the_answer_is_in_its_set_and_several_classes_are_undecided(options, prevalence):
    random = np.random.default_rng(0)
    risks = random.beta(0.5, 0.5, 400)
    estimates, labels = np.column_stack([risks, 1 - risks]), (random.random(400) > risks) * 1
    decision = ClassDecision.fit(
        TASK.question, estimates, labels, np.arange(400), DecisionOptions(**options)
    )
    decided = decision.decide(TASK, estimates, prevalence=prevalence)
    none = {"unfamiliar": {}, "gaps": {}, "incomplete": risks > 1, "errors": np.full(400, "")}
    answers = plain_answers(TASK, Scores(**vars(decided), **none))
    assert {len(answer["prediction_set"]) for answer in answers} == {1, 2}
    for answer in answers:
        assert answer["prediction"] in answer["prediction_set"]
        alone = len(answer["prediction_set"]) == 1
        expected = answer["prediction"] if alone else "Undecided: COVID-19 or other"
        assert in_words(answer).headline == expected


@pytest.mark.parametrize(
    ("answer", "headline"),
    [
        ({"prediction": 3.14159, "low": 1.2, "high": 5.1, "unit": "mg/L"}, "3.1 mg/L"),
        ({"prediction": 1234.5, "low": 900, "high": 1500, "unit": ""}, "1,234"),
        (
            {"risk": 0.2, "probabilities": {"risk_30": 0.1, "risk_180": 0.4}, "unit": "days"},
            "Risk of 10.0% by 30 and 40.0% by 180 days",
        ),
        (
            {
                "prediction": "Edema|Mass",
                "probabilities": {"Edema": 0.9, "Mass": 0.3},
                "findings": ["Edema", "Mass"],
                "undecided_findings": ["Mass"],
            },
            "Edema; undecided on Mass",
        ),
    ],
)
def test_each_kind_of_task_has_its_headline(answer, headline):
    text = in_words(CLEAN | answer)
    assert (text.headline, text.caution) == (headline, "")
