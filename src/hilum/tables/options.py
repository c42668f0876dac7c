"""What a user may say about a file."""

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
