"""What a user may say about a table."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict


class FileOptions(BaseModel):
    """How to open a table; every verb takes these."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    images: Path | None = None
    """The folder that image paths are relative to; by default the table's."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a table in which nothing shows what "1,234" means."""


class TableOptions(FileOptions):
    """The roles and the task, for a table to learn from."""

    label: str | None = None
    """The column to learn."""
    patient: str | None = None
    """The column of patient ids."""
    site: str | None = None
    """The column that names the hospital."""
    time: str | None = None
    """A column of dates, to also score later patients by a model of earlier ones."""
    image: tuple[str, ...] = ()
    """Columns of image paths."""
    text: tuple[str, ...] = ()
    """Columns of notes."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    keep: tuple[str, ...] = ()
    """Columns to use even if they look like an id or a leak."""
    positive: str | None = None
    """The positive class of two."""
    finding: str | None = None
    """Learn this one finding against the rest."""
    order: tuple[str, ...] = ()
    """The classes from mildest to worst."""
    unlabelled: tuple[str, ...] = ("todo", "unknown", "pending", "?")
    """Labels that mean not known, in place of todo, unknown, pending and ?."""
