"""Converting between units where no chemistry is needed."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from hilum.tables.units import unit_expression

if TYPE_CHECKING:
    from pint import UnitRegistry

_SHARES = {"%", "‰", "l/l"}


def convert(values: np.ndarray, unit: str, wanted: str) -> np.ndarray | None:
    """None where that needs a molar mass, or a unit is unknown. Units are from `read_unit`.

    >>> convert(np.array([98.6, 104]), "°F", "°C").tolist()
    [37.0, 40.0]
    >>> convert(np.array([90.0]), "mg/dl", "mmol/l") is None
    True
    """
    if unit == wanted:
        return values
    line = _line(unit, wanted)
    # Rounding makes 3.7 mg/dL exactly the 37 that a clean file holds.
    return None if line is None else np.round(values * line[0] + line[1], 10)


def convertible(unit: str, wanted: str) -> bool:
    return unit == wanted or _line(unit, wanted) is not None


@lru_cache(maxsize=256)
def _line(unit: str, wanted: str) -> tuple[float, float] | None:
    """The slope and the offset."""
    given, target = unit_expression(unit), unit_expression(wanted)
    if given is None or target is None or given.qualifier != target.qualifier:
        return None
    registry = _registry()
    zero, one = (registry.Quantity(value, given.text) for value in (0.0, 1.0))
    if not one.is_compatible_with(target.text):
        return None
    # HbA1c in % and in mmol/mol are both without dimension, and yet not in proportion.
    if one.dimensionless and (unit in _SHARES) != (wanted in _SHARES):
        return None
    offset = zero.m_as(target.text)
    slope = (one.m_as(target.text) - offset) * given.multiple / target.multiple
    return float(f"{slope:.14g}"), offset


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry()
    registry.define("equivalent = [equivalents]")
    registry.define("osmole = [osmoles]")
    return registry
