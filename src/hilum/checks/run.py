"""Every check, and what training should do about the results."""

from dataclasses import dataclass, replace

import numpy as np

from hilum.checks.columns import check_columns
from hilum.checks.duplicates import check_duplicates
from hilum.checks.finding import Finding, Severity
from hilum.checks.image_shortcuts import check_images
from hilum.checks.notes import check_notes
from hilum.checks.records import check_records
from hilum.checks.sites import check_sites
from hilum.checks.survey import ImageSummaries, survey_images
from hilum.cohort.cases import Cohort
from hilum.features.image_store import ImageStore
from hilum.prepare.blanking import Blanking
from hilum.prepare.disease_names import disease_names
from hilum.prepare.leaks import find_leaks
from hilum.prepare.preparation import Rules


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    """Worst first."""
    groups: np.ndarray
    """The cohort's groups, merged wherever patients share a picture."""
    blanking: dict[str, Blanking]
    """For each image column whose borders predict the label."""
    survey: dict[str, ImageSummaries]


def audit_cohort(cohort: Cohort, image_store: ImageStore, rules: Rules, seed: int = 0) -> Audit:
    surveys = survey_images(cohort, image_store)
    findings, groups = check_duplicates(cohort, surveys, image_store)
    merged = replace(cohort, groups=groups)

    names = disease_names(cohort.task, rules.mask_words)
    blanking: dict[str, Blanking] = {}
    for as_read, asked in zip(cohort.questions(), merged.questions(), strict=True):
        leaks = find_leaks(asked, names)
        findings += check_notes(asked, leaks, rules.mask)
        if not rules.mask:
            leaks = find_leaks(asked, None)
        findings += check_columns(asked, leaks.columns, rules.keep)
        findings += check_sites(asked, seed)
        for column, survey in surveys.items():
            shortcuts, borders = check_images(asked, column, survey, seed)
            findings += shortcuts
            if borders:
                blanking.setdefault(column, borders)
        findings += check_records(as_read)
    findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    return Audit(findings, groups, blanking, surveys)
