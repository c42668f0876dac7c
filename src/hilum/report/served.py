"""The pieces of the served page that hold results, as HTML in which users' text is escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from hilum.model.plain_answers import Answer, unlike_training
from hilum.report.answer import in_words
from hilum.report.pages import render

ROWS_SHOWN = 100


@dataclass(frozen=True)
class TableRow:
    number: int
    """As a spreadsheet shows it."""
    ids: dict[str, str]
    answer: Answer
    error: str

    @property
    def unfamiliar(self) -> bool:
        return bool(not self.error and unlike_training(self.answer))

    @property
    def incomplete(self) -> bool:
        return not self.error and self.answer["incomplete"]


def render_model(card: Mapping[str, Any]) -> str:
    return render("served/model.html", card=card)


def render_answer(answer: Answer) -> str:
    return render("served/answer.html", text=in_words(answer))


def render_rows(rows: Sequence[TableRow], notices: Sequence[str]) -> str:
    """Of a long table, the rows that failed or are in doubt are the first to be shown."""
    shown = nlargest(
        ROWS_SHOWN, rows, lambda row: (bool(row.error), row.unfamiliar, row.incomplete)
    )
    return render(
        "served/rows.html",
        rows=rows,
        shown=sorted(shown, key=lambda row: row.number),
        notices=notices,
        in_words=in_words,
    )
