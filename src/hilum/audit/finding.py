"""One thing that would make a score misleading."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_enum_values=True)

    kind: str
    severity: Severity
    columns: list[str]
    message: str
    """For the table's owner: it may quote notes, name sites and give small counts."""
    public_message: str
    """For `model/`: no id, file name, quote, rare word, site name or count under five."""
    remedy: str
    """As safe to send as `public_message`."""
    effect: float
    measure: str
    """What `effect` measures."""
    evidence: dict[str, Any] = {}
    """Private. `quotes`, `words`, `rows` (spreadsheet numbers), `pictures` ({caption, png})."""
