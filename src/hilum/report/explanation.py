"""An explanation as one page with no script, and as a few lines for a terminal."""

import base64
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from hilum.attribution.probe import MIN_EVIDENCE
from hilum.imaging.anatomy import Anatomy
from hilum.prepare.blanking import Blanking
from hilum.report.answer import in_words, percent
from hilum.report.pages import render

FOR, AGAINST = (230, 97, 0), (11, 116, 222)
"""Orange and blue, which stay apart under colour blindness and over grey."""
OPACITY = 0.7
FAINT = 0.5
"""Evidence under this is never drawn at full strength, even if it is the strongest there is."""
FAINT_MAP = 2.0
"""The same for a map, as evidence over the whole picture."""
BARS_SHOWN = 15
LINES_SHOWN = 5
_SIDE = 224


def render_case(case: Mapping[str, Any], *, embedded: bool = False) -> str:
    """The page for what `explain_case` returned. One that is `embedded` stands under the answer."""
    context = {"case": case, "wording": case["wording"], "text": in_words(case)}
    return _page("explanation/case.html", embedded=embedded, **context)


def render_table(summary: Mapping[str, Any]) -> str:
    """The page for what `explain_table` returned."""
    return _page("explanation/table.html", summary=summary, wording=summary["wording"])


def describe_case(case: Mapping[str, Any]) -> str:
    ids = "".join(f", {name} {value}" for name, value in case["ids"].items())
    text = in_words(case)
    words = [row | {"name": row["word"]} for note in case["notes"] for row in note["words"]]
    lines = [
        f"Row {case['row']}{ids}",
        *filter(None, [text.caution]),
        f"{text.headline}. {text.detail}",
        f"Evidence for {case['towards']}, in {case['wording']['evidence']}:",
        *_lines("+z.2f", inputs=case["inputs"], words=words, fields=case["fields"]),
    ]
    idle = [image["column"] for image in case["images"] if not image["counted"]]
    lines += [f"The image in {column!r} counted for nothing." for column in idle]
    return "\n".join(lines)


def describe_table(summary: Mapping[str, Any]) -> str:
    scope = f"{summary['cases']:,} of {summary['rows']:,} rows"
    ranked = [row for row in summary["fields"] if not row["few_cases"]]
    lines = _lines(".2f", inputs=summary["inputs"], fields=ranked)
    unit = summary["wording"]["evidence"]
    title = f"Mean size of the evidence, in {unit}, over {scope}:"
    return "\n".join([*summary["summary"], "", title, *lines])


def _lines(form: str, **groups: list[dict[str, Any]]) -> list[str]:
    return [
        f"  {title:<8}"
        + ", ".join(f"{row['name']} {row['evidence']:{form}}" for row in rows[:LINES_SHOWN])
        for title, rows in groups.items()
        if rows
    ]


def _page(template: str, **context: Any) -> str:
    tools = {
        "percent": percent,
        "scale": _scale,
        "overlays": _overlays,
        "MIN_EVIDENCE": MIN_EVIDENCE,
        "BARS_SHOWN": BARS_SHOWN,
    }
    return render(template, **tools, **context)


def _scale(rows: Iterable[Mapping[str, Any]]) -> float:
    """The evidence that fills a bar."""
    return max([FAINT, *(abs(row["evidence"]) for row in rows)])


def _overlays(frames: list[Mapping[str, Any]], blanking: Mapping[str, Any]) -> dict[str, Any]:
    """A translucent PNG in base64 per frame's map, on one scale, and the evidence at its ends."""
    heat = np.array([frame["map"] for frame in frames], np.float32)
    peak = max(float(np.abs(heat).max()), FAINT_MAP / heat[0].size)
    pngs = []
    for each, frame in zip(heat, frames, strict=True):
        outline = Anatomy("", np.array(frame["outline"])) if frame.get("outline") else None
        pngs.append(_png(each / peak, Blanking(**blanking).kept(_SIDE, _SIDE, outline)))
    return {"peak": peak, "pngs": pngs}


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
