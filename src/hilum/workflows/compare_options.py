"""What a user may say to `compare`. Each docstring is the option's help."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt

from hilum.workflows.options import StudyOptions


def _values(given: Any) -> Any:
    if isinstance(given, str):
        return [value.strip() for value in given.split(",") if value.strip()]
    return given


class CompareOptions(StudyOptions):
    methods: tuple[str, ...] = ()
    """The runs: auto, hofn:no-ims (an ablation), hofn:all (every one) or hofn:key=value."""
    sweep: dict[str, Annotated[list[Any], BeforeValidator(_values), Field(min_length=1)]] = Field(
        default_factory=dict
    )
    """A run for each value of a setting: key=a,b,c. Several sweeps are run one by one."""
    first_folds: PositiveInt | None = None
    """Score only this many of the folds: sooner, with wider intervals."""
    fresh: bool = False
    """Fit again what an earlier comparison has finished."""
    out: Path | None = None
    """A folder for comparison.html and comparison.json."""
