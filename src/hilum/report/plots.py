"""Small inline plots. Names are set as HTML, so any script and any length can be read."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from markupsafe import Markup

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


def line_plot(title: str, series: Sequence[Series], x: Axis, y: Axis, note: str = "") -> Markup:
    """Lines or dots on two axes. What lies outside the axes is cut off."""
    drawn, colours = [], 0
    for each in series:
        guide = each.style.endswith("guide")
        points = [
            (round(x.share(across) * WIDTH, 1), round((1 - y.share(up)) * HEIGHT, 1))
            for across, up in zip(each.x, each.y, strict=True)
        ]
        # Six colours, then the same again with dashes.
        look = each.style if guide else f"colour-{colours % 6} dash-{colours // 6 % 3}"
        drawn.append({"name": each.name, "style": each.style, "look": look, "points": points})
        colours += not guide
    context = {"series": drawn, "x": x, "y": y, "width": WIDTH, "height": HEIGHT}
    return Markup(render("line_plot.html", title=title, note=note, **context))


def interval_plot(
    title: str,
    rows: Iterable[tuple[str, Mapping[str, Any]]],
    axis: Axis,
    reference: float | None = None,
    bars: bool = False,
) -> Markup:
    """A row per name and `{"value", "low", "high"}`; the interval may be left out.

    A line marks `reference`. With `bars`, each value is a bar from there, or from the axis's start.
    """
    context = {"rows": list(rows), "axis": axis, "reference": reference, "bars": bars}
    return Markup(render("interval_plot.html", title=title, **context))


def _round_step(extent: float) -> float:
    """1, 2 or 5 times a power of ten, that cuts `extent` into six parts at most."""
    power = 10 ** math.floor(math.log10(extent / 6))
    return next(size * power for size in (1, 2, 5, 10) if extent / (size * power) <= 6)
