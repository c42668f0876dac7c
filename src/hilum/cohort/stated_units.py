"""A number column's unit: settled in training, and converted to for new cases."""

from dataclasses import replace

import numpy as np

from hilum.cohort import ranges
from hilum.cohort.schema import Column
from hilum.errors import HilumError
from hilum.tables.cells import counted
from hilum.tables.conversion import convert, convertible
from hilum.tables.headers import is_age, split_unit
from hilum.tables.missing_codes import OLDEST, looks_like_code
from hilum.tables.numbers import Evidence, Numbers
from hilum.tables.table import Table
from hilum.tables.units import written

_BODY_TEMPERATURE = {"°C": (30, 45), "°F": (86, 113)}
_DURATIONS = ("years", "months", "weeks", "days", "d", "hours", "min")


def in_one_unit(
    column: Column, numbers: Numbers, table: Table, notices: list[str]
) -> tuple[Column, Numbers]:
    """A training column with its unit, and its numbers converted to that."""
    header, values = column.name, numbers.values.copy()
    stated = dict(sorted(numbers.units.items(), key=lambda pair: -len(pair[1])))
    unit = split_unit(header)[1] or table.units.get(header)
    if not unit and stated:
        unit = _unit_of_cells(header, values, stated)
    for other, rows in stated.items():
        cells = f"{counted(len(rows), 'cell')} of {header!r} in {written(other)}"
        if unit is None:
            values[rows] = np.nan
            notices.append(
                f"Took {cells} as missing, since the other cells state no unit. To keep them, "
                f"state it in the header, as in '{header} (unit)'."
            )
        elif (converted := convert(values[rows], other, unit)) is None:
            raise HilumError(
                f"{table.name}, column {header!r} mixes units: {written(unit)} and "
                f"{written(other)} ({table.columns[header][int(rows[0])].as_py()!r}, row "
                f"{table.lines[rows[0]]}). Convert it to one unit, or leave it out with --ignore."
            )
        elif other != unit:
            values[rows] = converted
            notices.append(f"Converted {cells} to {written(unit)}.")
    numbers = replace(numbers, values=values, units={}, evidence=Evidence())
    return column.model_copy(update={"unit": unit}), numbers


def _unit_of_cells(header: str, values: np.ndarray, stated: dict[str, np.ndarray]) -> str | None:
    """People state a unit where it is the exception, so a few cells do not speak for the rest."""
    bare = np.delete(values, np.concatenate(list(stated.values())))
    bare = bare[~np.isnan(bare)]
    if not len(bare):
        return next(iter(stated))
    few = len(bare) > sum(map(len, stated.values()))
    middle = float(np.median(bare))
    ages = is_age(header) or (few and "months" in stated)
    if ages and middle <= OLDEST and stated.keys() <= set(_DURATIONS):
        return "years"
    if implied := _temperature_unit(middle, next(iter(stated))):
        return implied
    if not few:
        return next(iter(stated))
    low, high = np.quantile(bare, [0.05, 0.95])
    for unit, rows in stated.items():
        alike = min(low, middle / 2) <= np.median(values[rows]) <= max(high, middle * 2)
        if alike and unit not in ("months", "weeks"):
            return unit
    return None


def _temperature_unit(middle: float, stated: str) -> str | None:
    if stated not in _BODY_TEMPERATURE:
        return None
    return next((u for u, (low, high) in _BODY_TEMPERATURE.items() if low <= middle <= high), None)


def trained_unit(column: Column, stated: str = "") -> str | None:
    """Where training stated none, an age or a body temperature shows its unit by its size."""
    if unit := column.unit or split_unit(column.name)[1]:
        return unit
    percentiles = column.description and column.description.percentiles
    if stated in _DURATIONS and is_age(column.name):
        return "years" if percentiles and percentiles[-2] <= OLDEST else None
    return _temperature_unit(percentiles[3], stated) if percentiles else None


def in_trained_unit(values: np.ndarray, stated: str, column: Column) -> np.ndarray:
    """Unchanged where the trained unit is unknown. A code for a missing value has no unit."""
    wanted = trained_unit(column, stated)
    if wanted is None or wanted == stated:
        return values
    if not convertible(stated, wanted):
        raise HilumError(
            f"it is in {written(stated)}, and the model learned from {written(wanted)}. Convert it."
        )
    converted = np.asarray(convert(values, stated, wanted))
    if (description := column.description) and looks_like_code(values).any():
        odd = ranges.outside(converted, description) | (values < 0)
        return np.where(odd & ranges.codes(values, description), values, converted)
    return converted
