"""`report`: a result as the files of a manuscript."""

from dataclasses import dataclass
from pathlib import Path

from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError, nearest_names
from hilum.evaluation.study_cases import StudyCases
from hilum.evaluation.wording import count, listed
from hilum.files import check_output, replacing_together
from hilum.options import PathLike, parse_options
from hilum.report.paper.contents import contents_of
from hilum.tables.headers import match_header
from hilum.tables.write import delimited, mark_for_excel
from hilum.workflows.report.options import ReportOptions
from hilum.workflows.report.source import Result, open_result

MANUSCRIPT = "manuscript.docx"


@dataclass(frozen=True, repr=False)
class Paper:
    folder: Path
    files: list[Path]
    missing: list[str]
    """A sentence on each thing that could not be written."""

    def __repr__(self) -> str:
        tables, figures = (
            [path.stem for path in self.files if path.suffix == suffix]
            for suffix in (".csv", ".pdf")
        )
        lines = [
            f"The text, tables and figures are in {self.folder / MANUSCRIPT}. Beside it:",
            f"{count(len(tables), 'table')} as CSV: {', '.join(tables)}",
            f"{count(len(figures), 'figure')} as PDF and PNG: {', '.join(figures)}",
        ]
        return "\n".join([*lines, *self.missing])


class _Write_ReportCommand(Command[P]):
    @staticmethod
    def function(result: Result, out: PathLike = "paper", *_: P.args, **options: P.kwargs) -> Paper:
        """Writes a manuscript's tables, figures, Methods, Results and TRIPOD+AI checklist.

        Parameters
        ----------
        result
            What `train`, `evaluate` or `compare` returned, or the folder that it wrote.
        out
            The folder for the files.

        Returns
        -------
        Paper
            The files, and what could not be written.

        Examples
        --------
        >>> paper = hilum.write_report("model", "paper", columns=["age", "sex"])
        >>> paper.files[0].name, paper.missing
        ('manuscript.docx', [])
        >>> hilum.write_report("cases.csv")
        Traceback (most recent call last):
        hilum.errors.HilumError: cases.csv holds no metrics. ...
        """
        return _report(result, Path(out).expanduser(), parse_options(ReportOptions, options))


write_report = _Write_ReportCommand(ReportOptions).function


def _report(result: Result, out: Path, chosen: ReportOptions) -> Paper:
    source = open_result(result)
    if chosen.exact_counts and not source.metrics.get("private", source.cases):
        raise HilumError("--exact-counts needs the run's private folder beside the folder given.")
    columns = _columns(chosen.columns, source.cases)
    contents = contents_of(source.metrics, source.cases, columns, exact=chosen.exact_counts)
    sheets = [*contents.sheets, checklist := contents.checklist()]
    names = [MANUSCRIPT, *(f"{sheet.name}.csv" for sheet in sheets)]
    names += [f"{each.name}.{kind}" for each in contents.figures for kind in ("pdf", "png")]
    paths = [out / name for name in names]
    for path in paths:
        check_output(path, overwrite=chosen.overwrite)

    from hilum.report.paper.drawing import draw
    from hilum.report.paper.word import Manuscript, word_file

    drawn = [(each, draw(each)) for each in contents.figures]
    missing = [*source.missing, *contents.missing]
    if garbled := [each.name for each, drawing in drawn if drawing.lacks_glyphs]:
        missing.append(
            f"No installed font has all the characters in {listed(garbled)}. Install Noto Sans "
            "CJK, or rename those values."
        )
    manuscript = Manuscript(
        contents.title,
        [*contents.cautions, *missing],
        contents.verdict,
        {"Methods": contents.methods, "Results": contents.results},
        contents.sheets,
        [(each.caption, drawing) for each, drawing in drawn],
        checklist,
    )
    files = [word_file(manuscript), *(delimited(sheet.frame()).encode() for sheet in sheets)]
    files += [content for _, drawing in drawn for content in (drawing.pdf, drawing.png)]
    with replacing_together(*paths) as drafts:
        for draft, content in zip(drafts, files, strict=True):
            draft.write_bytes(content)
            if draft.suffix == ".csv":
                mark_for_excel(draft)
    rest = (path for path in sorted(out.iterdir()) if path not in paths)
    if others := [path.name for path in rest if path.suffix in (".csv", ".pdf", ".png")]:
        say(f"{out} also holds files that are not from this report: {', '.join(others)}.")
    return Paper(out, paths, missing)


def _columns(asked: tuple[str, ...], cases: StudyCases | None) -> list[str]:
    if asked and not cases:
        raise HilumError("--columns needs the run's private folder beside the folder given.")
    known, found = cases.columns if cases else [], []
    for name in asked:
        if not (header := match_header(name, known)):
            raise HilumError(f"--columns: there is no input {name!r}. {nearest_names(name, known)}")
        found.append(header)
    return list(dict.fromkeys(found))
