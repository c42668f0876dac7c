"""A join, saved so that the next export gives the same columns. It holds no patient's data."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from hilum.assembly.columns import Column
from hilum.assembly.layout import Layout, Survey
from hilum.assembly.options import AssembleOptions
from hilum.errors import HilumError, first_fault


class KnownTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    headers: tuple[str, ...]
    layout: Layout

    def likeness(self, survey: Survey) -> float:
        """The share of headers in common; 0 if the layout does not fit, or a date is new."""
        own, other = set(self.headers), set(survey.table.columns)
        fits = other >= set(self.layout.columns().values()) and own >= set(survey.dates)
        return len(own & other) / len(own | other) if fits else 0


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    options: AssembleOptions
    tables: tuple[KnownTable, ...]
    columns: tuple[Column, ...]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except ValidationError as error:
            cause = first_fault(error)
        except (OSError, UnicodeError) as error:
            cause = f"{getattr(error, 'strerror', 'It is not text')}."
        raise HilumError(
            f"{path} cannot be read as a recipe. {cause} Name the .recipe.json file that "
            "assemble wrote beside its table."
        )

    def layout_for(self, survey: Survey) -> Layout | None:
        likest = max(self.tables, key=lambda known: known.likeness(survey), default=None)
        return likest.layout if likest and likest.likeness(survey) > 0.5 else None
