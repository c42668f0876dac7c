"""`audit`: what would make a score misleading, without training."""

from dataclasses import dataclass
from typing import Any

from hilum.checks.describe import describe_findings
from hilum.checks.finding import Finding, Severity
from hilum.cohort.load import read_training
from hilum.features.image_store import ImageStore
from hilum.options import parse_options
from hilum.report.notebook import framed, render_findings
from hilum.tables.table import TableSource
from hilum.validation.options import AuditOptions
from hilum.validation.setup import announced, audited, rules_of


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
    image_store = ImageStore(keep_pixels=True)
    return Findings(audited(reading, image_store, rules_of(reading, chosen), chosen.seed).findings)
