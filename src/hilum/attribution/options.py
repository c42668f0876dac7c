"""The options of `explain`."""

from hilum.model.options import AnswerOptions
from hilum.options import Option, OverwriteOption, option


class ExplainOptions(AnswerOptions):
    row: int | None = option(None, ge=1)
    """The case to explain. Rows count from 1, the first under the header, as predict writes them.
    Without it, the model is explained over the table."""
    towards: str | None = None
    """The class, finding or horizon to explain. By default it is a case's
    prediction, and over a table the positive class."""
    cases: Option[int] = option(200, ge=1)
    """Without --row, explain a random sample of at most this many rows; 200 by default."""
    overwrite: OverwriteOption = option(False)
