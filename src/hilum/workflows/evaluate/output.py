"""What `evaluate --out` writes: one page, or two folders laid out as a model's are."""

from pathlib import Path

from hilum.evaluation.public import for_sending
from hilum.files import check_output, to_json, write_text
from hilum.model.folder import CASES, METRICS, REPORT, private_folder
from hilum.report.training import render_report
from hilum.tables.table import TableSource
from hilum.workflows.results import Evaluation


def claim_output(out: Path, table: TableSource, *, overwrite: bool) -> None:
    private, paths = private_folder(out), [out]
    if not _is_page(out):
        paths = [out / METRICS, out / REPORT, private / METRICS, private / REPORT, private / CASES]
    for path in paths:
        check_output(path, table, overwrite=overwrite)


def write_output(evaluation: Evaluation, out: Path) -> None:
    if _is_page(out):
        write_text(evaluation.report(), out)
        return
    private, exact = private_folder(out), evaluation.metrics
    assert evaluation.cases
    evaluation.cases.write_privately(private / CASES)
    for folder, summary in ((private, exact), (out, for_sending(exact))):
        write_text(to_json(summary), folder / METRICS)
        write_text(render_report(summary), folder / REPORT)


def _is_page(out: Path) -> bool:
    return out.suffix.lower() in (".html", ".htm") or (out.exists() and not out.is_dir())
