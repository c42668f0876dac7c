"""The metrics of a comparison, as its runs finish."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from hilum.cohort.schema import INPUT_ROLES
from hilum.evaluation.added_value import added_value
from hilum.evaluation.gap_wording import added_value_sentence
from hilum.evaluation.paired import Answers, difference, mean_headline
from hilum.evaluation.public import public_finding
from hilum.evaluation.study_cases import StudyCases
from hilum.evaluation.verdict.comparison import comparison_verdict
from hilum.evaluation.wording import LOWER_IS_BETTER
from hilum.files import to_json, write_text
from hilum.model.folder import CASES, private_folder
from hilum.report.comparison import describe_comparison, render_comparison
from hilum.stats.resampling import headcount
from hilum.validation.setup import Setup
from hilum.validation.study import unsafe_choices
from hilum.workflows.compare.fits import ScoredFit, StoredAnswers
from hilum.workflows.compare.input_sets import InputSet, compared_sets
from hilum.workflows.compare.options import CompareOptions
from hilum.workflows.compare.plan import PlannedRun
from hilum.workflows.compare.trials import Trial

PAGE, DATA = "comparison.html", "comparison.json"


@dataclass(frozen=True, repr=False)
class Comparison:
    metrics: dict[str, Any]
    cases: StudyCases = field(compare=False)
    """The rows from which `write_report` makes Table 1 and the curves."""

    def __getitem__(self, key: str) -> Any:
        return self.metrics[key]

    def __repr__(self) -> str:
        return describe_comparison(self.metrics)

    def report(self) -> str:
        """The table and the plots, as HTML."""
        return render_comparison(self.metrics)

    def write(self, folder: Path) -> None:
        self.cases.write_privately(private_folder(folder) / CASES)
        write_text(to_json(self.metrics), folder / DATA)
        write_text(self.report(), folder / PAGE)


def _read(stored: StoredAnswers) -> Answers:
    return Answers(*map(np.array, stored))


class Leaderboard:
    def __init__(
        self, trial: Trial, options: CompareOptions, setup: Setup, sets: list[InputSet]
    ) -> None:
        self._scored, self._compared, self._seed = trial.scored, trial.compared, options.seed
        self._sets, self._thresholds = sets, options.benefit_at
        self._by_set: dict[tuple[str, int], str] = {}
        self._added: list[dict[str, Any]] = []
        self._flow = trial.flow
        self._facts = trial.facts | {
            "unsafe": list(unsafe_choices(setup, options)),
            "findings": [public_finding(each.model_dump()) for each in setup.audit.findings],
        }
        self._rows: dict[str, dict[str, Any]] = {}
        self._answers: dict[str, list[Answers]] = {}
        self._differences: dict[tuple[str, str], dict[str, Any]] = {}
        self.failed: dict[str, str] = {}

    def add(self, run: PlannedRun, by_seed: list[list[ScoredFit]]) -> None:
        name, config = run.name, run.config
        answers = [Answers.joined([_read(each.answers) for each in folds]) for folds in by_seed]
        fits = [fit for folds in by_seed for fit in folds]
        read = {column for fit in fits for column in fit.inputs}
        self._rows[name] = {
            "name": name,
            "method": config.method.name,
            "inputs": [each for each in self._scored.schema.names(*INPUT_ROLES) if each in read],
            "input_set": run.inputs and run.inputs.number,
            "seeds": len(by_seed),
            **mean_headline(answers, self._scored, self._seed),
            "training_seconds": median(each.training_seconds for each in fits),
            "encoding_seconds": sum(each.encoding_seconds for each in fits),
            "prediction_seconds_per_case": fits[0].seconds_per_case,
            "settings": config.settings.for_sending(),
        }
        if before := [_read(each.before_adapting) for each in fits if each.before_adapting]:
            self._rows[name] |= {
                "before_adapting": mean_headline(before, self._scored, self._seed),
                "adaptation": "; ".join(dict.fromkeys(str(each.adaptation) for each in fits)),
            }
        self._answers[name] = answers
        if run.inputs:
            self._by_set[run.variant, run.inputs.number] = name
        for later, earlier in compared_sets(self._sets):
            if later is run.inputs and (other := self._by_set.get((run.variant, earlier.number))):
                self._added.append(self._added_value(name, other))

    def comparison(self, waiting: list[str]) -> Comparison:
        rows, ranked_by = self._rows, self._compared[0]
        sign = -1 if ranked_by in LOWER_IS_BETTER else 1
        scores = {name: row[ranked_by]["value"] for name, row in rows.items()}
        ranks = {name: -np.inf if each is None else sign * each for name, each in scores.items()}
        best = max(ranks, key=ranks.__getitem__, default="")
        task, filled = self._scored.schema.task, self._scored.filled()
        metrics: dict[str, Any] = {
            **task.facts(),
            **headcount(self._scored.groups),
            **self._facts,
            "seed": self._seed,
            "compared": list(self._compared),
            "best": best or None,
            "runs": [rows[name] | {"difference": self._difference(name, best)} for name in rows],
            "input_sets": [
                asdict(each)
                | {"columns": list(each.columns), "cases_without_any": each.lacking(filled)}
                for each in self._sets
            ],
            "added_value": list(self._added),
            "failed": dict(self.failed),
            "unfinished": waiting,
        }
        estimates = {name: each[0].probabilities for name, each in self._answers.items()}
        cases = StudyCases.of(self._scored, estimates, self._flow)
        return Comparison(metrics | comparison_verdict(metrics), cases)

    def _added_value(self, name: str, reference: str) -> dict[str, Any]:
        own, other = self._rows[name], self._rows[reference]
        answers = self._answers[name], self._answers[reference]
        pair = {
            "run": name,
            "reference": reference,
            "sets": [own["input_set"], other["input_set"]],
            "added": [column for column in own["inputs"] if column not in other["inputs"]],
            "removed": [column for column in other["inputs"] if column not in own["inputs"]],
            "metrics": added_value(*answers, self._scored, self._thresholds, self._seed),
        }
        return pair | {"verdict": added_value_sentence(pair)}

    def _difference(self, name: str, best: str) -> dict[str, Any]:
        if (name, best) not in self._differences:
            self._differences[name, best] = difference(
                self._answers[name], self._answers[best], self._scored, self._compared, self._seed
            )
        return self._differences[name, best]
