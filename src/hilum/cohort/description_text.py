"""The descriptions of a model's inputs, in words."""

from hilum.cohort.schema import Description, Schema
from hilum.tables.units import written

_SHOWN_VALUES = 8


def number(value: float) -> str:
    return f"{value:z,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def span(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low)} to {number(high)}"


def usual(description: Description) -> str:
    """The known values, or else the 5th to the 95th percentile."""
    if values := description.values:
        more = len(values) - _SHOWN_VALUES
        return ", ".join(values[:_SHOWN_VALUES]) + (f" and {more} more" if more > 0 else "")
    if percentiles := description.percentiles:
        low, high = percentiles[1], percentiles[-2]
        return span(min(low, 0), max(high, 0)) if description.zeros >= 0.05 else span(low, high)
    return ""


def description_rows(schema: Schema) -> list[dict[str, str]]:
    """A row of text for each described input."""
    return [
        {
            "input": column.name,
            "kind": column.role.value,
            "unit": written(column.unit or ""),
            "usual_values": usual(description),
            "missing": "" if description.missing is None else f"{description.missing:.0%}",
        }
        for column in schema.columns
        if (description := column.description)
    ]
