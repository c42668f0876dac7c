"""Every check, and what training should do about the results."""

from dataclasses import dataclass, replace

import numpy as np

from hilum.checks.columns import check_columns
from hilum.checks.duplicates import check_duplicates
from hilum.checks.finding import Finding, Severity
from hilum.checks.gaps import check_gaps
from hilum.checks.image_shortcuts import check_images
from hilum.checks.notes import check_notes
from hilum.checks.records import check_ids, check_labels
from hilum.checks.sites import check_sites
from hilum.checks.survey import ImageSummaries, survey_images
from hilum.cohort.cases import Cohort
from hilum.features.image_store import ImageStore
from hilum.prepare.blanking import Blanking
from hilum.prepare.disease_names import disease_names
from hilum.prepare.leaks import find_leaks, usable_questions
from hilum.prepare.preparation import Preparation, Rules
from hilum.tables.cells import quoted


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    """Worst first."""
    groups: np.ndarray
    """The cohort's groups, merged wherever patients share a picture."""
    blanking: dict[str, Blanking]
    """For each image column whose borders predict the label."""
    survey: dict[str, ImageSummaries]
    preparation: Preparation
    """What the final model and every fold mask and drop."""


def audit_cohort(cohort: Cohort, image_store: ImageStore, rules: Rules, seed: int = 0) -> Audit:
    surveys = survey_images(cohort, image_store)
    findings, groups = check_duplicates(cohort, surveys, image_store)
    merged = replace(cohort, groups=groups)

    names = disease_names(cohort.task, rules.mask_words)
    questions, leaks = usable_questions(merged), []
    blanking: dict[str, Blanking] = {}
    by_question = {}
    for asked in questions:
        masked = find_leaks(asked, names)
        leaks.append(masked if rules.mask else find_leaks(asked, None))
        found = check_notes(asked, masked, rules.mask) + check_sites(asked, seed)
        for column, survey in surveys.items():
            shortcuts, borders = check_images(asked, column, survey, seed)
            found += shortcuts
            if borders:
                marks = {*borders.marks, *blanking.get(column, borders).marks}
                blanking[column] = Blanking(anatomy=True, marks=tuple(sorted(marks)))
        as_read = replace(asked, groups=cohort.groups)
        by_question[asked.task.label] = found + check_labels(as_read, cohort.task)
    findings += check_columns(questions, leaks, rules.keep)
    findings += _each_once(by_question) + check_ids(cohort) + check_gaps(cohort)
    findings.sort(key=_rank)
    return Audit(findings, groups, blanking, surveys, Preparation.removing(questions, leaks, rules))


def _each_once(by_question: dict[str, list[Finding]]) -> list[Finding]:
    """Of findings that several questions share, those of the question where they are worst."""
    if len(by_question) == 1:
        return next(iter(by_question.values()))
    alike: dict[tuple[str, ...], dict[str, list[Finding]]] = {}
    for question, findings in by_question.items():
        for finding in findings:
            columns = (name for name in finding.columns if name != question)
            key = finding.kind, finding.remedy, *columns
            alike.setdefault(key, {}).setdefault(question, []).append(finding)
    once = []
    for shared in alike.values():
        worst = min(shared, key=lambda question: min(map(_badness, shared[question])))
        others = [question for question in shared if question != worst]
        also = f" Also for {quoted(others, 6)}." if others else ""
        for finding in shared[worst]:
            told = finding.model_dump(include={"message", "public_message"})
            said = {key: f"For {worst!r}: {text}{also}" for key, text in told.items()}
            once.append(finding.model_copy(update=said))
    return once


def _rank(finding: Finding) -> int:
    return list(Severity).index(finding.severity)


def _badness(finding: Finding) -> tuple[int, float]:
    return _rank(finding), finding.effect if finding.kind == "small-class" else -finding.effect
