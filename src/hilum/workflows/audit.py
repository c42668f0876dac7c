"""`audit`: what would make a score misleading, without training."""

from dataclasses import dataclass
from typing import Any

from hilum.audit.finding import Finding, Severity
from hilum.cohort.load import read_training
from hilum.cohort.table import TableSource
from hilum.encoders.gallery import Gallery
from hilum.options import parse_options
from hilum.report.findings import describe_findings
from hilum.report.notebook import framed, render_findings
from hilum.workflows.options import AuditOptions
from hilum.workflows.setup import announced, audited, rules_of


@dataclass(frozen=True, repr=False)
class Findings:
    findings: list[Finding]
    """Worst first."""

    @property
    def has_error(self) -> bool:
        return any(finding.severity == Severity.ERROR for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        hidden = {"public_message": True, "evidence": {"pictures"}}
        return {"findings": [one.model_dump(mode="json", exclude=hidden) for one in self.findings]}  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return describe_findings(self.findings)

    def _repr_html_(self) -> str:
        return framed(render_findings(self.findings), "Audit")


def audit(table: TableSource, label: str | None = None, **options: Any) -> Findings:
    """The options are those of `hilum audit`."""
    chosen = parse_options(AuditOptions, {"label": label, **options})
    reading = announced(read_training(table, chosen, strict=False))
    gallery = Gallery(keep_pixels=True)
    return Findings(audited(reading, gallery, rules_of(reading, chosen), chosen.seed).findings)
