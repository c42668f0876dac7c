"""The metrics of a comparison, as its runs finish."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from hilum.evaluation.paired import Answers, difference, mean_headline
from hilum.evaluation.study_cases import StudyCases
from hilum.evaluation.wording import LOWER_IS_BETTER
from hilum.files import to_json, write_text
from hilum.model.folder import CASES, private_folder
from hilum.report.comparison import describe_comparison, render_comparison
from hilum.stats.resampling import headcount
from hilum.validation.fitting import MethodConfig
from hilum.workflows.compare.fits import ScoredFit, StoredAnswers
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
    def __init__(self, trial: Trial, seed: int, unsafe: list[str]) -> None:
        self._scored, self._compared, self._seed = trial.scored, trial.compared, seed
        self._flow = trial.flow
        self._facts = trial.facts | {"unsafe": unsafe}
        self._rows: dict[str, dict[str, Any]] = {}
        self._answers: dict[str, list[Answers]] = {}
        self._differences: dict[tuple[str, str], dict[str, Any]] = {}
        self.failed: dict[str, str] = {}

    def add(self, name: str, config: MethodConfig, by_seed: list[list[ScoredFit]]) -> None:
        answers = [Answers.joined([_read(each.answers) for each in folds]) for folds in by_seed]
        fits = [fit for folds in by_seed for fit in folds]
        self._rows[name] = {
            "name": name,
            "method": config.method.name,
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

    def comparison(self, waiting: list[str]) -> Comparison:
        rows, ranked_by = self._rows, self._compared[0]
        sign = -1 if ranked_by in LOWER_IS_BETTER else 1
        scores = {name: row[ranked_by]["value"] for name, row in rows.items()}
        ranks = {name: -np.inf if each is None else sign * each for name, each in scores.items()}
        best = max(ranks, key=ranks.__getitem__, default="")
        task = self._scored.schema.task
        return Comparison(
            {
                **task.facts(),
                **headcount(self._scored.groups),
                **self._facts,
                "seed": self._seed,
                "compared": list(self._compared),
                "best": best or None,
                "runs": [
                    rows[name] | {"difference": self._difference(name, best)} for name in rows
                ],
                "failed": dict(self.failed),
                "unfinished": waiting,
            },
            StudyCases.of(
                self._scored,
                {name: each[0].probabilities for name, each in self._answers.items()},
                self._flow,
            ),
        )

    def _difference(self, name: str, best: str) -> dict[str, Any]:
        if (name, best) not in self._differences:
            self._differences[name, best] = difference(
                self._answers[name], self._answers[best], self._scored, self._compared, self._seed
            )
        return self._differences[name, best]
