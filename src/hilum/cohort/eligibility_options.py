"""The options that say which rows of a table are the study's cases."""

from typing import Literal, Self

from pydantic import model_validator

from hilum.options import Option, Several, option
from hilum.tables.options import FileOptions


class EligibilityOptions(FileOptions):
    where: Several[str] = option(())
    """Keep the rows that meet a condition, such as "age >= 18 and ward in (A, B)". Repeatable."""
    visit: Literal["first", "last"] | None = None
    """Keep each patient's first or last row, by --time or else in the file's order."""
    ever: Option[bool] = option(False)
    """Label a case by whether the outcome comes later, and leave out those who have it already."""
    followed: Option[bool] = option(False)
    """With --ever, leave out the cases that have no later visit."""
    time: str | None = None
    """The column of dates that orders a patient's visits."""

    @model_validator(mode="after")
    def _leaves_a_later_visit(self) -> Self:
        if self.followed and not self.ever:
            raise ValueError("--followed goes with --ever")
        if self.ever and self.visit == "last" and not self.where:
            raise ValueError("nothing comes after the last visit: give --ever with --visit first")
        return self
