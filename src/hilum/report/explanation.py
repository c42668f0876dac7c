"""An explanation as one page with no script, and as a few lines for a terminal."""

import base64
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from hilum.explain.probe import NOTHING
from hilum.prepare.blanking import Blanking
from hilum.report.pages import render

FOR, AGAINST = (230, 97, 0), (11, 116, 222)
"""Orange and blue, which stay apart under colour blindness and over grey."""
OPACITY = 0.7
FAINT = 0.5
"""Evidence under this is never drawn at full strength, even if it is the strongest there is."""
BARS_SHOWN = 15
LINES_SHOWN = 5
_SIDE = 224


def render_case(case: Mapping[str, Any]) -> str:
    """The page for what `explain_case` returned."""
    return _page("explanation/case.html", case=case, overlays=_overlays)


def render_table(summary: Mapping[str, Any]) -> str:
    """The page for what `explain_table` returned."""
    return _page("explanation/table.html", summary=summary, overlays=_overlays)


def _page(template: str, **context: Any) -> str:
    return render(template, scale=_scale, NOTHING=NOTHING, BARS_SHOWN=BARS_SHOWN, **context)


def _scale(rows: Iterable[Mapping[str, Any]], key: str = "evidence") -> float:
    """The evidence that fills a bar."""
    return max([FAINT, *(abs(row[key]) for row in rows)])


def _overlays(maps: list[list[list[float]]], blanking: Mapping[str, float]) -> dict[str, Any]:
    """A translucent PNG in base64 per map, on one scale, and the evidence at its ends."""
    heat = np.array(maps, np.float32)
    # The floor is that of a finding which covers a twentieth of the picture.
    peak = max(float(np.abs(heat).max()), FAINT / (heat[0].size / 20) / 10)
    kept = Blanking(**blanking).kept(_SIDE, _SIDE)
    return {"peak": peak, "pngs": [_png(each / peak, kept) for each in heat]}


def _png(heat: np.ndarray, kept: np.ndarray) -> str:
    smooth = np.asarray(Image.fromarray(heat).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
    steps = np.linspace(-1, 1, 63)
    palette = np.column_stack(
        [np.where(steps[:, None] > 0, FOR, AGAINST), 255 * OPACITY * np.abs(steps)]
    )
    picture = Image.fromarray((((smooth * kept).clip(-1, 1) + 1) * 31).round().astype(np.uint8))
    picture.putpalette(palette.astype(np.uint8).tobytes(), "RGBA")
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()
