"""A join, saved so that the next export gives the same columns. It holds no patient's data."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from hilum.assembly.layout import Layout
from hilum.assembly.options import AssembleOptions
from hilum.assembly.planning import OutputColumn
from hilum.assembly.profile import TableProfile
from hilum.errors import HilumError, first_fault


class SavedTable(BaseModel, extra="forbid", frozen=True):
    """The headers and layout of a table that was joined."""

    headers: tuple[str, ...]
    layout: Layout

    def similarity(self, profile: TableProfile) -> float:
        """The Jaccard index of the headers; 0 if the layout does not fit, or a date is new."""
        own, other = set(self.headers), set(profile.table.columns)
        fits = other >= set(self.layout.columns().values()) and own >= set(profile.dates)
        return len(own & other) / len(own | other) if fits else 0


class AssemblyRecipe(BaseModel, extra="forbid", frozen=True):
    """The contents of a .recipe.json file."""

    format: Literal[1] = 1
    options: AssembleOptions
    tables: tuple[SavedTable, ...]
    columns: tuple[OutputColumn, ...]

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

    def layout_for(self, profile: TableProfile) -> Layout | None:
        closest = max(self.tables, key=lambda known: known.similarity(profile), default=None)
        return closest.layout if closest and closest.similarity(profile) > 0.5 else None
