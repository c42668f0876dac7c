"""What a user may say when exporting."""

from hilum.tables.options import FileOptions


class ExportOptions(FileOptions):
    overwrite: bool = False
    """Replace the model that is at --out."""
