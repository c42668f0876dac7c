"""The audit's findings for a terminal."""

from collections.abc import Sequence

from hilum.checks.finding import Finding


def describe_findings(findings: Sequence[Finding]) -> str:
    if not findings:
        return "The audit found nothing."
    return "\n".join(
        f"{finding.severity}: {finding.kind}: {finding.message}\n    {finding.remedy}"
        for finding in findings
    )
