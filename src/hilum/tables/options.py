"""The options for reading a table's file."""

from typing import Literal

from hilum.options import Options, PathOption, Several, option


class FileOptions(Options):
    """How to open a table; every command takes these."""

    sheet: str | None = None
    """The sheet of a workbook; by default the first that holds a table."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    images: PathOption = option()
    """The folder that image paths are relative to; by default the table's."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for ambiguous numbers such as 1,234."""
    missing: Several[str] = option(())
    """More codes for a missing value, beside those like -999: VALUE, or COLUMN=VALUE."""
    accept: Several[str] = option(())
    """Columns to use even if they fail the input checks. New cases are marked unfamiliar."""
