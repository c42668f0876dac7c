"""What each column is, and how it was read. Saved with a model, so it holds no patient's data."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict

from hilum.tasks.registry import StoredTask


class Role(StrEnum):
    PATIENT = "patient"
    SITE = "site"
    LABEL = "label"
    IMAGE = "image"
    TEXT = "text"
    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"


INPUT_ROLES = (Role.IMAGE, Role.TEXT, Role.NUMBER, Role.CATEGORY)


class Description(BaseModel):
    """An input as it was in training. Every entry rests on five patients or more."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    missing: float | None = None
    """The share of cases without a value. Older models do not know it."""
    reliance: float = 0
    """Its share in what the model's answers follow."""
    patients: int = 0
    """About how many had a value."""
    percentiles: tuple[float, float, float, float, float, float, float] | None = None
    """Of the numbers other than 0, at `PERCENTILES`. They lie further in if patients are few."""
    spread: float = 0
    """Their standard deviation; that of their logarithms if none is negative."""
    zeros: float = 0
    """The share of the numbers that are 0, which is the same on every scale."""
    signed: bool | None = False
    """Whether a number may be negative. Older models do not always know."""
    values: tuple[str, ...] = ()
    """The known values of a category, or of a number that takes only a few."""
    shares: tuple[float, ...] = ()
    """Of each of `values` among the cells that hold one."""
    rare: float | None = None
    """The share of the filled cells whose value was too rare to store."""
    missing_codes: tuple[str, ...] = ()
    """What `--missing` named, and the usual codes that the table held."""


PERCENTILES = (1, 5, 25, 50, 75, 95, 99)


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    role: Role
    reason: str = ""
    """Why an ignored column is ignored."""
    unit: str | None = None
    description: Description | None = None
    """Of an input that the model reads."""


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: tuple[Column, ...]
    task: StoredTask
    usual_lack: float | None = None
    """How much of the inputs' `reliance` a training case might lack. Older models do not know."""
    eligibility: tuple[str, ...] = ()
    """The options that defined the training cohort, without any value that few patients have."""

    def names(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]

    @property
    def descriptions(self) -> dict[str, Description]:
        return {column.name: column.description for column in self.columns if column.description}

    def with_descriptions(self, descriptions: dict[str, Description]) -> Self:
        """Columns that are not named lose theirs."""
        columns = tuple(
            column.model_copy(update={"description": descriptions.get(column.name)})
            for column in self.columns
        )
        return self.model_copy(update={"columns": columns})
