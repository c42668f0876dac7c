"""What each column is, and how it was read. Saved with a model, so it holds no patient's data."""

from enum import StrEnum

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


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    role: Role
    reason: str = ""
    """Why an ignored column is ignored."""
    unit: str | None = None


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: tuple[Column, ...]
    task: StoredTask

    def names(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]
