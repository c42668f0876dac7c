"""What a user may say about a table."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict


class FileOptions(BaseModel):
    """How to open a table; every verb takes these."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    sheet: str | None = None
    encoding: str | None = None
    images: Path | None = None
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a table in which nothing shows what "1,234" means."""


class TableOptions(FileOptions):
    """The roles and the task, for a table to learn from."""

    label: str | None = None
    patient: str | None = None
    site: str | None = None
    time: str | None = None
    image: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    positive: str | None = None
    finding: str | None = None
    order: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ("todo", "unknown", "pending", "?")
