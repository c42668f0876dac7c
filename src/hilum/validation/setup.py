"""A table read, audited and corrected: where everything that learns starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hilum.checks.describe import describe_findings
from hilum.checks.run import Audit, audit_cohort
from hilum.checks.visits import with_visit_times
from hilum.cohort.cases import Cohort
from hilum.cohort.describe import describe_roles
from hilum.cohort.load import Reading, read_training
from hilum.cohort.order import canonical, numbered
from hilum.console import say
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.features.image_stores import LOCAL_STORES, ImageStores
from hilum.features.text_store import TextStore
from hilum.methods.inputs import Inputs
from hilum.prepare.preparation import Preparation, Rules
from hilum.tables.table import TableSource
from hilum.validation.options import AuditOptions, FeatureOptions, StudyOptions


@dataclass(frozen=True)
class Setup:
    reading: Reading
    audit: Audit
    rules: Rules
    cohort: Cohort
    """With its labels, in an order by content. Patients who share a picture are one group."""
    inputs: Inputs
    """The same cases, not yet prepared."""

    @cached_property
    def prepared(self) -> Cohort:
        """The cohort with its notes masked and its leaking columns dropped."""
        return self.audit.preparation.apply(self.cohort)

    @classmethod
    def of(cls, table: TableSource, options: StudyOptions) -> Self:
        return cls.after(announced(read_training(table, options)), options)

    @classmethod
    def after(
        cls, reading: Reading, options: FeatureOptions, image_stores: ImageStores = LOCAL_STORES
    ) -> Self:
        rules = rules_of(reading, options, mask=not options.no_mask)
        image_store = image_stores.of(reading.cohort.images, keep_pixels=True)
        image_store = image_store.sampled(options.sampling)
        audit = audited(reading, image_store, rules, options.seed)
        say(describe_findings(audit.findings))
        cohort = _in_order(replace(reading.cohort, groups=audit.groups), audit.preparation)
        blanking = {} if options.no_blank else audit.blanking
        inputs = Inputs(cohort, image_store, TextStore(on_disk=True), blanking)
        return cls(reading, audit, rules, cohort, inputs)


def _in_order(cohort: Cohort, preparation: Preparation) -> Cohort:
    """By the columns that stay, so that one which is dropped does not even move the folds."""
    if not preparation.dropped:
        return canonical(cohort)
    kept = Preparation(dropped=preparation.dropped).apply(cohort)
    kept = canonical(numbered(kept, np.where(cohort.patients != "", cohort.groups, -1)))
    return replace(cohort.take(np.searchsorted(cohort.rows, kept.rows)), groups=kept.groups)


def announced(reading: Reading) -> Reading:
    say(describe_roles(reading.cohort.schema))
    for notice in reading.notices:
        say(notice)
    return reading


def rules_of(reading: Reading, options: AuditOptions, *, mask: bool = True) -> Rules:
    keep = tuple(reading.table.require(name) for name in options.keep)
    return Rules(mask_words=options.mask, mask=mask, keep=keep)


def audited(reading: Reading, image_store: ImageStore, rules: Rules, seed: int) -> Audit:
    """The audit opens every image, so a broken one stops the work here, before any encoding."""
    audit = audit_cohort(with_visit_times(reading.cohort, reading.table), image_store, rules, seed)
    for column, sources in reading.cohort.images.items():
        if broken := [case for case, source in enumerate(sources) if image_store.failure(source)]:
            place = reading.table.where(column, reading.cohort.rows[broken[0]])
            others = f" {len(broken)} images in this column fail." if len(broken) > 1 else ""
            raise HilumError(
                f"{place}: {image_store.failure(sources[broken[0]])} To train without it, empty "
                f"the cell.{others}"
            )
    return audit
