"""Whether the image borders predict the label, and how much of them to blank."""

from dataclasses import dataclass

import numpy as np

from hilum.checks.probe import Probe
from hilum.checks.survey import CELLS, ImageSummaries
from hilum.prepare.blanking import Blanking
from hilum.prepare.separation import ALPHA

# Depths in thumbnail cells, of which a side has 32.
FRAME, CORNER = 4, 6
MARK_CORNER = 8
WIDEST_FRAME, WIDEST_CORNER = 8, 11
MIN_MARK_AUROC = 0.72
"""The least AUROC of one cell that counts as a mark."""

_EXTENT_ALPHA = 0.002
"""Per cell. Once a mark is proved, less evidence will do to say how far it reaches."""
_SHARES_OF_PEAK = 0.25, 0.5, 0.75, 0.95
_HALF = CELLS // 2


@dataclass(frozen=True)
class MarginShortcut:
    auroc: float
    blanking: Blanking


def margin_shortcut(survey: ImageSummaries, probe: Probe) -> MarginShortcut | None:
    corners = _corners(survey, probe.cases)
    margin = _blanked(FRAME, CORNER)
    in_margin = corners[:, :, margin]
    whole = probe.linear(in_margin)
    peak = float(probe.each(in_margin, ALPHA / in_margin[0].size).max())
    if not whole.predictive and peak < MIN_MARK_AUROC:
        return None
    depths = FRAME, CORNER
    if peak >= MIN_MARK_AUROC:
        aurocs = probe.each(corners, _EXTENT_ALPHA).reshape(corners.shape[1:])
        depths = _covering(aurocs.max(axis=0), peak)
    auroc = max(peak, whole.auroc) if whole.predictive else peak
    return MarginShortcut(auroc, _blanking(*depths))


def _corners(survey: ImageSummaries, cases: np.ndarray) -> np.ndarray:
    """[cases, layers, down, across]: the four quarters, each mirrored to start at its corner.

    The last layers hold the largest of the four, for a mark that moves from corner to corner.
    """
    both = np.stack([survey.thumbnails[cases], survey.edges[cases]], axis=1)
    mirrored = [both[:, :, ::down, ::across] for down in (1, -1) for across in (1, -1)]
    quarters = [picture[:, :, :_HALF, :_HALF] for picture in mirrored]
    return np.concatenate([*quarters, np.maximum.reduce(quarters)], axis=1)


def _covering(cells: np.ndarray, peak: float) -> tuple[int, int]:
    """The frame and corner of least area that hide the mark, with a cell to spare.

    A mark is a patch of telling cells that starts in the margin and ends. Where the patch runs on
    into the chest, only its more telling part can be the mark.
    """
    choices = [
        (frame, corner)
        for frame in range(FRAME, WIDEST_FRAME + 1)
        for corner in range(max(frame, CORNER), WIDEST_CORNER + 1)
    ]
    choices.sort(key=lambda depths: int(_blanked(*depths).sum()))
    for share_of_peak in _SHARES_OF_PEAK:
        telling = cells - 0.5 >= share_of_peak * (peak - 0.5)
        mark = telling & _blanked(FRAME, CORNER)
        for _ in range(_HALF):
            mark = telling & _grown(_grown(mark))
        for depths in choices:
            if _blanked(*depths)[_grown(mark)].all():
                # A patch that stands alone is a true mark, whose faint edge must not be left.
                alone = share_of_peak == _SHARES_OF_PEAK[0]
                return depths[0], max(depths[1], MARK_CORNER if alone else CORNER)
    return FRAME, CORNER


def _grown(cells: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1), (3, 3))
    return np.asarray(windows.any(axis=(2, 3)))


def _blanking(frame: int, corner: int) -> Blanking:
    return Blanking(margin=frame / CELLS, corner=corner / CELLS)


def _blanked(frame: int, corner: int) -> np.ndarray:
    return ~_blanking(frame, corner).kept(CELLS, CELLS)[:_HALF, :_HALF]
