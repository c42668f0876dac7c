"""The result of `assemble`: its summary, and its output files."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hilum.assembly import ledger
from hilum.assembly.recipe import AssemblyRecipe
from hilum.assembly.records import RecordSet
from hilum.files import replacing_together
from hilum.tables.cells import counted, quoted
from hilum.tables.write import write_table

_ABOUT_COLUMNS = {
    "unchecked": "Undated, and so unchecked. Make sure that they were known by the index time",
    "empty": "In the recipe, but with no value here",
    "new": "Not in the recipe, and so left out",
}
_ABOUT_CASES = {
    "outcome before index": "left out, because the outcome came before the index time",
    "no index time": "with no index time, and so with no dated values",
    "untimed labels": "with no time (--label-at), and so unchecked against the index time",
    "conflicting outcomes": "with outcomes that disagree: see --label-at",
    "event-free": "negative, since they were followed long enough without the event",
    "lost": "unlabelled, lost before the horizon. If no record means no, give --absent-means-no",
    "no outcome": "unlabelled, with no outcome on record. If that means no, give --absent-means-no",
    "no follow-up": "negative with no follow-up time. For survival analysis, give --follow-up",
    "unlabelled": "unlabelled",
}


class Outputs(NamedTuple):
    table: Path
    records: Path
    many_records: Path
    recipe: Path
    series: Path

    @classmethod
    def beside(cls, table: Path) -> "Outputs":
        table = table.expanduser().absolute()
        folder = table.parent.resolve()
        ends = (table.suffix, ".records.csv", ".records.parquet", ".recipe.json", ".series")
        return cls(*(folder / f"{table.stem}{end}" for end in ends))


@dataclass(frozen=True)
class Assembly:
    cases: pd.DataFrame = field(repr=False)
    """The case table. Its image paths are absolute, so that it trains from any folder."""
    summary: dict[str, Any]
    recipe: AssemblyRecipe = field(repr=False)
    sources: list[RecordSet] = field(repr=False)

    @property
    def records(self) -> pd.DataFrame:
        """The status of each record."""
        return ledger.records_frame(self.sources, not self.recipe.options.pseudonymise)

    def __str__(self) -> str:
        accounts = (line for counts in self.summary["sources"] for line in ledger.describe(counts))
        return "\n".join([*accounts, *self._findings()])

    def _findings(self) -> Iterator[str]:
        summary = self.summary
        for test, columns in summary["several units"].items():
            apart = ", ".join(f"{name!r} in {unit}" for name, unit in columns.items())
            yield f"{test!r} has several units, kept apart: {apart}."
        for name, codes in summary["missing codes"].items():
            yield f"Left out of {name!r} as missing or impossible: {codes}."
        for key, text in _ABOUT_COLUMNS.items():
            if summary[key]:
                yield f"{text}: {quoted(summary[key], len(summary[key]))}."
        explained = sum(summary.get(key, 0) for key in ("lost", "no outcome"))
        for key, text in _ABOUT_CASES.items():
            if summary.get(key) and not (key == "unlabelled" and summary[key] == explained):
                noun = "outcome" if key == "untimed labels" else "case"
                yield f"{counted(summary[key], noun)} {text}."
        yield (
            f"{counted(summary['cases'], 'case')} of {counted(summary['patients'], 'patient')}, "
            f"in {counted(summary['columns'], 'column')}."
        )

    def records_file(self, table: Path) -> Path:
        outputs = Outputs.beside(table)
        return outputs.many_records if ledger.is_too_long_for_csv(self.sources) else outputs.records

    def write(self, outputs: Outputs, links: dict[str, list[str]], with_recipe: bool) -> None:
        """No file is replaced until all have been written."""
        table, folder = self.cases.copy(), outputs.table.parent
        for name in (column.name for column in self.recipe.columns if column.holds == "image"):
            table[name] = [path and _relative(path, folder) for path in table[name]]
        paths = [outputs.table, outputs.records, outputs.many_records]
        paths += [outputs.recipe] * with_recipe + [outputs.series] * bool(links)
        with replacing_together(*paths) as made:
            drafts = dict(zip(paths, made, strict=True))
            write_table(table, drafts[outputs.table])
            with_ids = not self.recipe.options.pseudonymise
            ledger.write_ledger(self.sources, with_ids, drafts[self.records_file(outputs.table)])
            if with_recipe:
                text = self.recipe.model_dump_json(indent=1, exclude_none=True)
                drafts[outputs.recipe].write_text(text, "utf-8")
            if links:
                _link_series(links, drafts[outputs.series], outputs.series)


def _relative(path: str, folder: Path) -> str:
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path


def _link_series(links: dict[str, list[str]], draft: Path, final: Path) -> None:
    for name, paths in links.items():
        (draft / name).mkdir(parents=True)
        for number, path in enumerate(paths):
            link = draft / name / f"{number:05}.dcm"
            try:
                link.symlink_to(_relative(path, final / name))
            except OSError:  # Windows, and some network drives
                shutil.copyfile(path, link)
