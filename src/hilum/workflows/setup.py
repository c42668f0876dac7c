"""A table read, audited and mended: where everything that learns starts."""

from dataclasses import dataclass, replace
from typing import Self

from hilum.audit.run import Audit, audit_cohort
from hilum.cohort.cases import Cohort
from hilum.cohort.describe import describe_roles
from hilum.cohort.load import Reading, read_training
from hilum.cohort.table import TableSource
from hilum.console import say
from hilum.encoders.galleries import HERE, Galleries
from hilum.encoders.gallery import Gallery
from hilum.encoders.library import Library
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.prepare.preparation import Rules
from hilum.report.findings import describe_findings
from hilum.workflows.options import AuditOptions, FeatureOptions, StudyOptions


@dataclass(frozen=True)
class Setup:
    reading: Reading
    audit: Audit
    rules: Rules
    cohort: Cohort
    """With its labels. Patients who share a picture are one group."""
    inputs: Inputs
    """The same cases, not yet prepared: each fold fits its own preparation."""

    @classmethod
    def of(cls, table: TableSource, options: StudyOptions) -> Self:
        return cls.after(announced(read_training(table, options)), options)

    @classmethod
    def after(cls, reading: Reading, options: FeatureOptions, galleries: Galleries = HERE) -> Self:
        rules = rules_of(reading, options, mask=not options.no_mask)
        gallery = galleries.of(reading.cohort.images, keep_pixels=True)
        audit = audited(reading, gallery, rules, options.seed)
        say(describe_findings(audit.findings))
        cohort = replace(reading.cohort, groups=audit.groups)
        blanking = {} if options.no_blank else audit.blanking
        inputs = Inputs(cohort, gallery, Library(on_disk=True), blanking)
        return cls(reading, audit, rules, cohort, inputs)


def announced(reading: Reading) -> Reading:
    say(describe_roles(reading.cohort.schema))
    for notice in reading.notices:
        say(notice)
    return reading


def rules_of(reading: Reading, options: AuditOptions, *, mask: bool = True) -> Rules:
    keep = tuple(reading.table.require(name) for name in options.keep)
    return Rules(mask_words=options.mask, mask=mask, keep=keep)


def audited(reading: Reading, gallery: Gallery, rules: Rules, seed: int) -> Audit:
    """The audit opens every image, so a broken one stops the work here, before any encoding."""
    audit = audit_cohort(reading.cohort, gallery, rules, seed)
    for column, sources in reading.cohort.images.items():
        if broken := [case for case, source in enumerate(sources) if gallery.failure(source)]:
            place = reading.table.where(column, reading.cohort.rows[broken[0]])
            others = f" {len(broken)} images in this column fail." if len(broken) > 1 else ""
            raise HilumError(
                f"{place}: {gallery.failure(sources[broken[0]])} To train without it, empty the "
                f"cell.{others}"
            )
    return audit
