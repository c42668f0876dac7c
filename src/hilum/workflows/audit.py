"""`audit`: what would make a score misleading, without training."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hilum.checks.describe import describe_findings
from hilum.checks.finding import Finding, Severity
from hilum.cohort.description import described
from hilum.cohort.description_text import description_rows
from hilum.cohort.load import read_training
from hilum.command import Command, P
from hilum.features.image_store import ImageStore
from hilum.options import parse_options
from hilum.report.notebook import framed, render_findings
from hilum.report.terminal import aligned
from hilum.tables.table import TableSource
from hilum.validation.options import AuditOptions
from hilum.validation.setup import announced, audited, rules_of


@dataclass(frozen=True, repr=False)
class Findings:
    findings: list[Finding]
    """Worst first."""
    inputs: list[dict[str, str]] = field(default_factory=list)
    """Each input's unit, usual values and proportion missing, as a model would store them."""

    @property
    def has_error(self) -> bool:
        return any(finding.severity == Severity.ERROR for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        hidden = {"public_message": True, "evidence": {"pictures"}}
        findings = [one.model_dump(mode="json", exclude=hidden) for one in self.findings]  # type: ignore[arg-type]
        return {"findings": findings, "inputs": self.inputs}

    def __repr__(self) -> str:
        table = [["Input", "Kind", "Unit", "Usual values", "Missing"]]
        lines = aligned(table + [list(row.values()) for row in self.inputs]) if self.inputs else []
        return "\n\n".join(filter(None, ["\n".join(lines), describe_findings(self.findings)]))

    def _repr_html_(self) -> str:
        return framed(render_findings(self.findings), "Audit")


class _AuditCommand(Command[P]):
    @staticmethod
    def function(
        table: TableSource,
        label: str | Sequence[str] | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Findings:
        """Finds what would make a score misleading, without training.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        label
            The column to learn, or one for each finding.

        Returns
        -------
        Findings
            The audit's findings, worst first.

        Examples
        --------
        >>> hilum.audit("cases.csv", label="diagnosis").has_error
        False
        >>> hilum.audit("cases.csv", label="outcome")
        Traceback (most recent call last):
        hilum.errors.HilumError: ...'outcome'...
        """
        chosen = parse_options(AuditOptions, {"label": label, **options})
        reading = announced(read_training(table, chosen, strict=False))
        image_store = ImageStore(keep_pixels=True, sampling=chosen.sampling)
        found = audited(reading, image_store, rules_of(reading, chosen), chosen.seed)
        schema = described(replace(reading.cohort, groups=found.groups))
        return Findings(found.findings, description_rows(schema))


audit = _AuditCommand(AuditOptions).function
