"""The options of `export`."""

from hilum.options import Option, option
from hilum.tables.options import FileOptions


class ExportOptions(FileOptions):
    overwrite: Option[bool] = option(False)
    """Replace the model that is at --out."""
