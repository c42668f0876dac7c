"""The options of `compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt

from hilum.errors import HilumError
from hilum.evaluation.options import BenefitOptions
from hilum.options import (
    Converted,
    Option,
    OverwriteOption,
    PathOption,
    PrevalenceOption,
    Several,
    option,
)
from hilum.validation.options import StudyOptions

NETWORK_SEEDS = 3


def _values(given: Any) -> Any:
    if isinstance(given, str):
        return [value.strip() for value in given.split(",") if value.strip()]
    return given


_Values = Annotated[list[Any], BeforeValidator(_values), Field(min_length=1)]
_InputSets = Annotated[
    list[str | list[str]], BeforeValidator(lambda sets: [sets] if isinstance(sets, str) else sets)
]


class CompareOptions(BenefitOptions, StudyOptions):
    methods: Several[str] = option(())
    """The runs: auto, hofn:no-ims (an ablation), hofn:all (every one) or hofn:key=value."""
    inputs: Converted[_InputSets, str | Sequence[str | Sequence[str]]] = option([])
    """A set of columns to learn from: age,sex,crp. Repeat it to see what more columns add."""
    sweep: Converted[dict[str, _Values], Mapping[str, Sequence[Any]]] = option({})
    """A run for each value of a setting: key=a,b,c. Several sweeps are run one by one."""
    first_folds: PositiveInt | None = None
    """Score only this many of the folds. That is faster, and gives wider intervals."""
    seeds: PositiveInt | None = None
    """Fit each run with this many seeds; by default 3 for a network and 1 for the rest."""
    target: Converted[Path | None, Any] = option()
    """Adapt each run to this table of another hospital, whose labels only score the runs."""
    prevalence: Annotated[PrevalenceOption, Field(description=None)] = option()
    """With --target: its expected prevalence of the positive class, or CLASS=0.1,CLASS=0.9."""
    no_guard: Option[bool] = option(False)
    """With --target: score an aligned network as it is, without the checks of adapt."""
    fresh: Option[bool] = option(False)
    """Fit everything again, instead of reusing the fits of an earlier comparison."""
    out: PathOption = option()
    """A folder for comparison.html and comparison.json. The rows go to FOLDER.private."""
    overwrite: OverwriteOption = option(False)

    def seeds_for(self, *, quick: bool) -> range:
        count = self.seeds or (1 if quick else NETWORK_SEEDS)
        return range(self.seed, self.seed + count)

    def check_fits(self, *, with_target: bool) -> None:
        """An option that would have no effect is refused."""
        idle = ("folds", "first_folds", "split") if with_target else ("prevalence", "no_guard")
        for name in self.model_fields_set.intersection(idle):
            raise HilumError(
                f"--{name.replace('_', '-')} has no effect {'with' if with_target else 'without'} "
                "--target. Leave it out."
            )
        if self.no_guard and self.prevalence is not None:
            raise HilumError("--no-guard uses no --prevalence. Give one or the other.")
