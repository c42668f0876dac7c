"""The options that give a table's columns their roles."""

from hilum.cohort.eligibility_options import EligibilityOptions
from hilum.options import Several, option
from hilum.tasks.options import TaskOptions


class TableOptions(EligibilityOptions, TaskOptions):
    """The roles and the task, for a table to learn from."""

    patient: str | None = None
    """The column of patient ids."""
    site: str | None = None
    """The column that names the hospital."""
    time: str | None = None
    """A column of dates, which orders visits and adds a validation on the latest patients."""
    image: Several[str] = option(())
    """Columns of image paths."""
    text: Several[str] = option(())
    """Columns of notes."""
    ignore: Several[str] = option(())
    """Columns to leave out."""
    keep: Several[str] = option(())
    """Columns to use even if they look like an id or a leak."""
