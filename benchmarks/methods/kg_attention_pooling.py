"""What pooled nodes cost in AUROC, against a graph with a node for each training case.

    python -m benchmarks kg_attention_pooling [TASK]

The product has no setting for such a graph, since it would hold patients' features. Here it is
patched in, and no model is saved.
"""

import sys
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.shared.tasks import markdown, set_up
from hilum.evaluation.paired import Answers
from hilum.evaluation.wording import with_interval
from hilum.methods.kg_attention import fitting, pooling
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds


def node_per_case(cases: dict[str, np.ndarray], groups: np.ndarray, *sizes: int) -> Any:
    with patch.object(pooling, "MIN_PATIENTS", 1):
        return pooling.pooled_graph(cases, np.arange(len(groups)), 1, len(groups), sizes[-1])


def main(task: str = "cohen diagnosis") -> None:
    setup, options = set_up(task, no_blank=True)
    fitter = Fitter(setup, MethodConfig.of("kg-attention", options))
    answers = {}
    for name, build in {"pooled": pooling.pooled_graph, "one per case": node_per_case}.items():
        try:
            with patch.object(fitting, "pooled_graph", build):
                result = cross_validate(fitter, main_folds(setup.cohort, options))
        finally:
            fitter.discard_checkpoints()
        answers[name] = Answers(result.probabilities, result.predictions)
    rows = [
        {"Nodes": name, "AUROC": with_interval(found.headline(setup.cohort, 0)["auroc"], 3)}
        for name, found in answers.items()
    ]
    cost = answers["one per case"].less(answers["pooled"], setup.cohort, ("auroc",), 0)["auroc"]
    print(markdown(rows), f"Lost to pooling: {with_interval(cost, 3)}", sep="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
