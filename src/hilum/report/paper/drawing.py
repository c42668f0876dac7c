"""The plots in Matplotlib, at a journal's column width. Series differ in dashes and markers too."""

import io
import logging
import math
import string
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from hilum.evaluation.wording import count, with_interval
from hilum.report.paper.figures import FlowDiagram, Illustration
from hilum.report.plots import Axis, IntervalPlot, LinePlot

COLUMN, TWO_COLUMNS = 85 / 25.4, 174 / 25.4
"""In inches, as all lengths here."""
DPI = 300
_LINE = 0.14
_COLOURS = ("#08306b", "#e6761b", "#00785a", "#c77fb5", "#000000", "#b8a000")
"""Dark and light by turns."""
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.5, 2.5)), (0, (9, 2)))
_MARKERS = "os^DvP"
_GUIDES = {"guide": "-", "dotted-guide": ":"}
_OTHER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Malgun Gothic", "PingFang SC", "Arial Unicode MS"),
)
_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "text.parse_math": False,
}
# It would log each font that has no bold.
logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)


@dataclass(frozen=True)
class Drawing:
    pdf: bytes
    png: bytes
    lacks_glyphs: bool


def draw(illustration: Illustration) -> Drawing:
    fonts = ["DejaVu Sans"]
    if max(repr(illustration)) >= "\u2e80":  # Chinese, Japanese and Korean begin here.
        installed = {font.name for font in font_manager.fontManager.ttflist}
        fonts += [name for name in _OTHER_SCRIPTS if name in installed]
    style = matplotlib.style.context(["default", _STYLE | {"font.family": fonts}])
    pdf, png = io.BytesIO(), io.BytesIO()
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _figure(illustration.panels)
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    lacks = any("missing from" in str(each.message) for each in caught)
    return Drawing(pdf.getvalue(), png.getvalue(), lacks)


def _figure(panels: Sequence[Any]) -> Figure:
    across = 1
    if isinstance(panels[0], LinePlot):
        across = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    width, down = COLUMN if across == 1 else TWO_COLUMNS, math.ceil(len(panels) / across)
    height = max(_height(panel, width / across) for panel in panels)
    figure = Figure((width, height * down), layout="constrained")
    for k, panel in enumerate(panels):
        axes = figure.add_subplot(down, across, k + 1)
        letters = int(width / across * 14)
        if isinstance(panel, FlowDiagram):
            _flow(axes, panel)
        elif isinstance(panel, IntervalPlot):
            _intervals(axes, panel)
        else:
            _lines(axes, panel, letters)
        if len(panels) > 1:
            room = letters if across > 1 else 24
            title = _wrapped(f"{string.ascii_uppercase[k]}. {panel.title}", room - 4, 3)
            axes.set_title(title, loc="left")
        elif isinstance(panel, IntervalPlot) and not panel.axis.label:
            axes.set_xlabel(_wrapped(panel.title, 36, 2))
    return figure


def _height(panel: LinePlot | IntervalPlot | FlowDiagram, width: float) -> float:
    if isinstance(panel, FlowDiagram):
        return sum(_box(text).count("\n") + 6 for text in panel.boxes) * _LINE - 3 * _LINE
    if isinstance(panel, IntervalPlot):
        return sum(_label(name).count("\n") * 0.8 + 1.15 for name, _ in panel.rows) * _LINE + 0.9
    named = sum(bool(each.name) for each in panel.series)
    return 0.82 * width + 0.35 + _LINE * (named + 1.6 * len(panel.at_risk))


def _lines(axes: Axes, plot: LinePlot, letters: int) -> None:
    handles, names = [], []
    for each, place in zip(plot.series, plot.colours(), strict=True):
        look: dict[str, Any] = {"color": "0.55", "lw": 0.7, "ls": _GUIDES.get(each.style)}
        if place is not None:
            dashes = "none" if each.style == "dots" else _DASHES[(place + place // 6) % 6]
            marker = "" if each.style == "line" else _MARKERS[place % 6]
            look = {"color": _COLOURS[place % 6], "lw": 1.2, "ls": dashes, "marker": marker}
        (line,) = axes.plot(each.x, each.y, ms=2.8, zorder=2 if place is None else 3, **look)
        if each.band:
            axes.fill_between(each.x, *each.band, color=look["color"], alpha=0.17, lw=0)
        if each.name:
            handles.append(line)
            names.append(_wrapped(each.name, letters - 8, 2))
    _scale(axes, plot.x, "x", letters, most_ticks=letters // 6)
    _scale(axes, plot.y, "y", letters)
    below = 30.0
    for k, (name, counts) in enumerate(plot.at_risk.items()):
        if not k:
            _under(axes, "Patients at risk", plot.x.low, below + 4, ha="left", weight="bold")
        _under(axes, name, plot.x.low, below + 14, ha="left", style="italic")
        for at, number in counts.items():
            _under(axes, count(number).replace("about ", "≈"), at, below + 23, ha="center")
        below += 21
    if plot.at_risk:
        axes.legend(handles, names, loc="best")
        return
    lowered = axes.transAxes + ScaledTranslation(0, -0.36, axes.figure.dpi_scale_trans)
    where: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (0, 0),
        "bbox_transform": lowered,
    }
    axes.legend(handles, names, handlelength=3, borderpad=0, labelspacing=0.3, **where)


def _under(axes: Axes, text: str, x: float, points: float, **font: Any) -> None:
    place: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    axes.annotate(text, (x, 0), (0, -points), va="top", size=6.5, **place, **font)


def _intervals(axes: Axes, plot: IntervalPlot) -> None:
    heights, top = [], 0.0
    for name, _ in plot.rows:
        room = 1 + 0.7 * _label(name).count("\n")
        heights.append(top + room / 2)
        top += room
    scored = [
        (at, figure)
        for at, (_, figure) in zip(heights, plot.rows, strict=True)
        if figure and figure["value"] is not None
    ]
    axes.plot([each["value"] for _, each in scored], [at for at, _ in scored], "ks", ms=3)
    spans = [(at, each["low"], each["high"]) for at, each in scored if each.get("low") is not None]
    if spans:
        axes.hlines(*zip(*spans, strict=True), color="k", lw=0.8)
    if plot.reference is not None:
        axes.axvline(plot.reference, color="0.55", lw=0.7, ls="--", zorder=0)
    edge: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 6.5}
    for at, (name, figure) in zip(heights, plot.rows, strict=True):
        weight = "bold" if figure is None else "normal"
        axes.text(-0.05, at, _label(name), ha="right", weight=weight, linespacing=1, **edge)
        if figure:
            axes.text(1.05, at, with_interval(figure).replace("-", "−"), **edge)
    axes.set(ylim=(top + 0.2, -0.2), yticks=[])
    axes.spines["left"].set_visible(False)
    _scale(axes, plot.axis, "x", 30, most_ticks=4)


def _flow(axes: Axes, diagram: FlowDiagram) -> None:
    top, frame = 0.2, {"boxstyle": "square,pad=0.5", "fc": "white", "ec": "black", "lw": 0.6}
    for text, loss in zip(diagram.boxes, [*diagram.losses, None], strict=True):
        lines = _box(text).count("\n") + 1
        axes.text(0.32, top + lines / 2 + 0.5, _box(text), ha="center", va="center", bbox=frame)
        top += lines + 1
        if loss is not None:
            arrow = {"arrowstyle": "-|>", "color": "black", "lw": 0.6, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (0.32, top + 4), (0.32, top - 0.3), arrowprops=arrow, zorder=1)
            if loss:
                axes.plot([0.32, 0.68], [top + 1.9] * 2, "k", lw=0.6)
                axes.text(0.67, top + 1.9, loss, va="center", bbox=frame)
            top += 4
    axes.set(xlim=(0, 1), ylim=(top + 0.2, 0))
    axes.set_axis_off()


def _scale(axes: Axes, axis: Axis, side: str, letters: int, most_ticks: int = 7) -> None:
    ticks = axis.ticks()
    if len(ticks) > most_ticks:
        ticks = ticks[round(ticks[0] / (ticks[1] - ticks[0])) % 2 :: 2]
    labels = [axis.written(tick).replace("-", "−") for tick in ticks]
    getattr(axes, f"{side}axis").set_ticks(ticks, labels)
    margin = 0.01 * (axis.high - axis.low)
    limits = axis.low - margin, axis.high + margin
    axes.set(**{f"{side}lim": limits, f"{side}label": _wrapped(axis.label, letters + 4, 1)})


def _label(name: str) -> str:
    return _wrapped(name, 24, 3)


def _box(text: str) -> str:
    return "\n".join(_wrapped(line, 32, 6) for line in text.split("\n"))


def _wrapped(text: str, width: int, lines: int) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return "\n".join(textwrap.wrap(printable, width, max_lines=lines, placeholder="…"))
