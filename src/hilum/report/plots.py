"""Plots as plain specifications. A page shows one as inline SVG, and `paper` draws it in files.

On a page names are set as HTML, so any script and any length can be read.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from hilum.report.pages import render

WIDTH, HEIGHT = 270, 230
"""Of the area inside the axes, in SVG units."""


@dataclass(frozen=True)
class Axis:
    label: str
    low: float = 0.0
    high: float = 1.0

    @classmethod
    def around(cls, label: str, values: Iterable[float]) -> Self:
        """An axis that holds `values` and ends on round numbers."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        step = _round_step(high - low or 1.0)
        first = math.floor(low / step)
        return cls(label, first * step, max(math.ceil(high / step), first + 1) * step)

    def share(self, value: float) -> float:
        """How far along the axis `value` lies: 0 at its start, 1 at its end."""
        return (value - self.low) / (self.high - self.low)

    def percent(self, value: float) -> str:
        return f"{min(max(self.share(value), 0), 1):.1%}"

    def ticks(self) -> list[float]:
        step = _round_step(self.high - self.low)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [float(f"{k * step:.12g}") for k in range(first, last + 1)]

    def written(self, tick: float) -> str:
        """Short enough for the margin, and unlike its neighbours."""
        size = max(abs(self.low), abs(self.high))
        if tick and not 1e-3 <= size < 1e5:
            power = math.floor(math.log10(size))
            return f"{tick / 10**power:g}e{power}"
        return f"{tick:z,g}"


@dataclass(frozen=True)
class Series:
    name: str
    """For the legend; "" for none."""
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "marked", "dots", "guide", "dotted-guide"] = "line"
    """"marked" is a line with dots, "dots" a scatter, and guides are grey lines."""
    band: tuple[Sequence[float], Sequence[float]] | None = None
    """The low and the high end at each `x`."""
    like_previous: bool = False
    """Whether it takes the colour of the series before it."""


@dataclass(frozen=True)
class LinePlot:
    """Lines or dots on two axes. What lies outside the axes is cut off."""

    title: str
    series: Sequence[Series]
    x: Axis
    y: Axis
    note: str = ""
    at_risk: Mapping[str, Mapping[float, int | str]] = field(default_factory=dict)
    """A table under the plot: for each name, the count at some values of `x`."""

    def colours(self) -> list[int | None]:
        """Each series' place in the order of colours; None for a guide."""
        places: list[int | None] = []
        latest = -1
        for each in self.series:
            guide = each.style.endswith("guide")
            latest += not (guide or each.like_previous)
            places.append(None if guide else latest)
        return places

    def __html__(self) -> str:
        drawn = []
        for each, place in zip(self.series, self.colours(), strict=True):
            # Six colours, then the same again with dashes.
            look = each.style if place is None else f"colour-{place % 6} dash-{place // 6 % 3}"
            low, high = (self._points(each.x, end) for end in each.band) if each.band else ([], [])
            drawn.append(
                {"name": each.name, "style": each.style, "look": look}
                | {"points": self._points(each.x, each.y), "band": low + high[::-1]}
            )
        context = vars(self) | {"series": drawn, "width": WIDTH, "height": HEIGHT}
        return render("line_plot.html", **context)

    def _points(self, x: Sequence[float], y: Sequence[float]) -> list[tuple[float, float]]:
        return [
            (round(self.x.share(across) * WIDTH, 1), round((1 - self.y.share(up)) * HEIGHT, 1))
            for across, up in zip(x, y, strict=True)
        ]


@dataclass(frozen=True)
class IntervalPlot:
    """A row per name and `{"value", "low", "high"}`; the interval may be left out.

    A row with None in their place is a heading. A line marks `reference`. With `bars`, each value
    is a bar from there, or from the axis's start.
    """

    title: str
    rows: Sequence[tuple[str, Mapping[str, Any] | None]]
    axis: Axis
    reference: float | None = None
    bars: bool = False
    note: str = ""

    def __html__(self) -> str:
        return render("interval_plot.html", **vars(self))


Plot = LinePlot | IntervalPlot


def _round_step(extent: float) -> float:
    """1, 2 or 5 times a power of ten, that cuts `extent` into six parts at most."""
    power = 10 ** math.floor(math.log10(extent / 6))
    return next(size * power for size in (1, 2, 5, 10) if extent / (size * power) <= 6)
