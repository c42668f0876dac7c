"""`evaluate`: a trained model's metrics on patients that it has not seen."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.checks.finding import public_patients
from hilum.checks.survey import survey_images
from hilum.cohort.cases import Cohort, FlowStep
from hilum.cohort.eligibility import DEFINED_BY
from hilum.cohort.load import read_new
from hilum.cohort.schema import Column, Role, Schema
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.evaluation.against import with_against
from hilum.evaluation.against_columns import read_against
from hilum.evaluation.study import Study
from hilum.evaluation.study_cases import MODEL, StudyCases
from hilum.evaluation.summary import summarise
from hilum.evaluation.wording import count
from hilum.features.image_store import ImageStore
from hilum.methods.inputs import Inputs
from hilum.model.folder import ModelSource, load, private_folder
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.model.verdict import verdict_of
from hilum.options import parse_options
from hilum.privacy import count_patients
from hilum.storage import read_part
from hilum.tables.table import TableSource
from hilum.tasks.options import LabelOptions
from hilum.validation.study import model_facts, presence
from hilum.workflows.evaluate.output import claim_output, write_output
from hilum.workflows.evaluate.robustness import RobustnessEvaluation, robustness
from hilum.workflows.options import EvaluateOptions
from hilum.workflows.results import Evaluation

MANY_FAILED = 0.1
NOT_CHECKED = (
    "The model's private folder is not beside it, so patients who were in training could not be "
    "looked for."
)


class _EvaluateCommand(Command[P]):
    @staticmethod
    def function(
        model: ModelSource, table: TableSource, *_: P.args, **options: P.kwargs
    ) -> Evaluation:
        """Scores a model on a labelled table of patients that it has not seen.

        Parameters
        ----------
        model
            A model, or the folder that `train` wrote.
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.

        Returns
        -------
        Evaluation
            The metrics with their confidence intervals, and the report.

        Examples
        --------
        >>> evaluation = hilum.evaluate("model", "new.csv")
        >>> evaluation["patients"]
        60
        >>> hilum.evaluate("model", "cases.csv", same_ids=True)
        Traceback (most recent call last):
        hilum.errors.HilumError: ...no case left to evaluate...
        """
        return _evaluate(model, table, parse_options(EvaluateOptions, options))


evaluate = _EvaluateCommand(EvaluateOptions).function


def _evaluate(model: ModelSource, table: TableSource, chosen: EvaluateOptions) -> Evaluation:
    if chosen.out:
        claim_output(chosen.out, table, overwrite=chosen.overwrite)
    trained = load(model).at_threshold(chosen.threshold)
    schema = with_label(trained.table_schema, chosen)
    reading = read_new(table, schema, chosen, labelled=True, eligibility=chosen)
    for notice in reading.notices:
        say(notice)
    selection = _Selection(reading.cohort, reading.flow, reading.table.name)
    selection.keep(reading.cohort.labelled, "With a label that the model knows")
    against = read_against(reading, chosen, trained.columns)

    image_store = ImageStore(keep_pixels=True, sampling=trained.scorer.sampling)
    overlap, actions, caveats = _leave_out_seen(
        selection, training_patients(trained), image_store, chosen.same_ids
    )
    scores = trained.score(Inputs(selection.cohort, image_store), prevalence=chosen.prevalence)
    scored = scores.errors == ""
    if not scored.all():
        failed = scores.errors[~scored]
        say(f"Left out {len(failed)} rows that could not be scored. The first: {failed[0]}")
        if len(failed) > MANY_FAILED * len(scored):
            caveats.append(
                f"More than {MANY_FAILED:.0%} of the labelled cases could not be scored, and the "
                "metrics leave them out."
            )
    selection.keep(scored, "Scored")
    study = Study(
        cohort=selection.cohort,
        probabilities=scores.probabilities[scored],
        predictions=scores.predictions[scored],
        sets=scores.sets[scored],
        caveats=caveats,
        training=verdict_of(trained).as_data(),
        answer=lambda estimates: trained.decision.decide(trained.task, estimates).predictions,
        unfamiliar=scores.any_unfamiliar[scored],
        seed=chosen.seed,
        commonest=trained.decision.prior[None],
        flow=selection.flow,
        actions=[each for each in reading.notices if each.startswith(DEFINED_BY)] + actions,
        **_by_input(trained, Inputs(selection.cohort, image_store)),
        **model_facts(trained),
    )
    rows = StudyCases.of(study.cohort, {MODEL: study.probabilities})
    metrics = with_against(summarise(study), study, against, chosen.benefit_at)
    evaluation = Evaluation(metrics.plus(seen_in_training=overlap), cases=rows)
    if chosen.robustness:
        cases = Inputs(selection.cohort, image_store), selection.cohort
        stressed = robustness(trained, *cases, chosen.prevalence, chosen.seed)
        evaluation = RobustnessEvaluation(evaluation.metrics.plus(robustness=stressed), cases=rows)
    if chosen.out:
        write_output(evaluation, chosen.out)
    return evaluation


class _Selection:
    """The cases still in the analysis, and the flow that led to them."""

    def __init__(self, cohort: Cohort, flow: list[FlowStep], table: str) -> None:
        self.cohort, self.flow, self._table = cohort, list(flow), table

    def keep(self, kept: np.ndarray, description: str) -> None:
        if not kept.any():
            raise HilumError(
                f"{self._table} has no case left to evaluate: none of {len(kept)} is "
                f"{description[0].lower()}{description[1:]}. Use a labelled table of new patients."
            )
        if not kept.all():
            self.cohort = self.cohort.take(kept)
            self.flow.append(FlowStep(description, len(self.cohort), self.patients(kept[kept])))

    def patients(self, cases: np.ndarray) -> int:
        return count_patients(self.cohort.groups[cases])


def with_label(schema: Schema, options: LabelOptions) -> Schema:
    """For a table whose labels stand in other columns, or are spelled differently."""
    schema.task.check_kind(options)
    task = schema.task.for_table(options)
    labels = [Column(name=name, role=Role.LABEL) for name in task.columns]
    others = [column for column in schema.columns if column.role != Role.LABEL]
    return schema.model_copy(update={"columns": (*others, *labels), "task": task})


def training_patients(model: Model) -> TrainingPatients | None:
    private = model.folder and private_folder(model.folder)
    return read_part(TrainingPatients, private) if private and private.is_dir() else None


def _leave_out_seen(
    selection: _Selection, trained: TrainingPatients | None, image_store: ImageStore, same_ids: bool
) -> tuple[dict[str, int] | None, list[str], list[str]]:
    """Gives the counts of patients, what was done, and what may still bias the metrics."""
    if trained is None:
        if same_ids:
            raise HilumError("--same-ids needs the model's private folder beside the model.")
        say(NOT_CHECKED)
        return None, [NOT_CHECKED], [NOT_CHECKED]
    cohort = selection.cohort
    same_id, sure = trained.share_an_id(cohort)
    seen = trained.share_a_picture(len(cohort), survey_images(cohort, image_store))
    seen |= trained.share_a_record(cohort, image_store) | (same_id if same_ids else sure)
    seen = np.isin(cohort.groups, cohort.groups[seen])
    left_out, kept = selection.patients(seen), selection.patients(same_id & ~seen)
    evidence = (
        "picture, whole record or id" if same_ids or sure.any() else "picture or whole record"
    )

    def notices(patients: Callable[[int], str]) -> list[str]:
        said = [f"Left out {patients(left_out)} whose {evidence} was in training."] * bool(left_out)
        if sure.any() and not same_ids:
            said.append("More ids match than two separate numberings could share by chance.")
        if kept:
            said.append(
                f"Kept {patients(kept)} who share only their id with a training patient. "
                "If both tables use the same ids, add --same-ids."
            )
        return said

    for notice in notices(lambda number: count(number, "patient")):
        say(notice)
    done = notices(public_patients)
    selection.keep(~seen, "From a patient who was not in training")
    counts = {"patients_left_out": left_out, "patients_kept_with_same_id": kept}
    return counts, done, done[-1:] if kept else []


def _by_input(model: Model, raw: Inputs) -> dict[str, Any]:
    present = presence(raw, model.columns)
    inputs = model.scorer.prepared(raw)
    alone = {
        name: np.where(has[:, None], model.scorer.probabilities(inputs.only(name)), np.nan)
        for name, has in present.items()
    }
    return {"present": present, "alone": alone}
