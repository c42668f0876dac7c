"""Whether the image borders predict the label: outside the anatomy, and after blanking."""

from dataclasses import dataclass

import numpy as np

from hilum.checks.probe import Probe
from hilum.checks.survey import ImageSummaries
from hilum.prepare.blanking import CELLS, Blanking
from hilum.prepare.separation import ALPHA

MIN_MARK_AUROC = 0.72
"""The least AUROC of one cell that counts as a mark."""
SURE_MARK_AUROC = 0.8
"""The same for a cell that may be anatomy, where disease is a likelier cause."""

_BORDER = ~Blanking(margin=1 / 8, corner=3 / 16).kept(CELLS, CELLS)
_CORNERS = ~Blanking(corner=1 / 4).kept(CELLS, CELLS)
_SELDOM_SEEN, _OFTEN_SEEN = 0.1, 0.25
"""In what share of the images a cell must show to count at all, and to be judged alone."""
_HALF = CELLS // 2


@dataclass(frozen=True)
class BorderShortcuts:
    """Each AUROC is None unless that part predicts the label."""

    outside: float | None
    """Of what lies outside the anatomy."""
    remaining: float | None
    """Of the border that is left after `blanking`."""
    blanking: Blanking | None


def border_shortcuts(survey: ImageSummaries, probe: Probe) -> BorderShortcuts:
    cases = probe.cases
    layers = np.stack([survey.thumbnails[cases], survey.edges[cases]], axis=1)
    kept, found = survey.within_anatomy[cases], survey.anatomy[cases, None, None] != ""
    blanking = None
    if outside := _predicts(probe, layers, ~kept):
        marks = _corner_marks(probe, layers, kept)
        blanking = Blanking(anatomy=True, marks=tuple(np.flatnonzero(marks).tolist()))
        kept = kept & ~(marks & found)
    remaining = _predicts(probe, layers, _BORDER & ~found)
    if (peak := float(_cell_aurocs(probe, layers, _BORDER & kept).max())) >= SURE_MARK_AUROC:
        remaining = max(peak, remaining or 0)
    return BorderShortcuts(outside, remaining, blanking)


def _predicts(probe: Probe, layers: np.ndarray, seen: np.ndarray) -> float | None:
    """The AUROC of the `seen` cells, together or of the best one, if that is worth a finding."""
    features = _features(layers, seen)
    if not features.size:
        return None
    whole = probe.linear(features)
    peak = float(probe.each(features, ALPHA / features.shape[1]).max())
    if whole.predictive:
        return max(peak, whole.auroc)
    return peak if peak >= MIN_MARK_AUROC else None


def _features(layers: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """[cases, features]: the cells; and the largest of the four quarters, for a mark that moves."""
    used = seen.mean(axis=0) >= _SELDOM_SEEN
    filled = _filled(layers, seen) * used
    largest = np.maximum.reduce(_quarters(filled))[:, :, np.maximum.reduce(_quarters(used))]
    return np.concatenate([filled[:, :, used], largest], axis=2).reshape(len(layers), -1)


def _filled(layers: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A cell that is not seen takes its mean where it is, so that the outline predicts nothing."""
    seen = seen[:, None]
    means = (layers * seen).sum(axis=0) // np.maximum(seen.sum(axis=0), 1)
    return np.where(seen, layers, means.astype(np.uint8))


def _quarters(cells: np.ndarray) -> list[np.ndarray]:
    """Each mirrored to start at its corner."""
    return [cells[..., ::y, ::x][..., :_HALF, :_HALF] for y in (1, -1) for x in (1, -1)]


def _corner_marks(probe: Probe, layers: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """[CELLS, CELLS]: a mark that shows outside the anatomy, with a cell to spare.

    In a tightly framed image the same mark falls within the outline, and would survive there.
    """
    from scipy import ndimage

    around = np.ones((3, 3), bool)
    marks = _cell_aurocs(probe, layers, ~kept & _CORNERS) >= SURE_MARK_AUROC
    if marks.any():
        # A mark that touches the body is taken for part of it. Follow it, if it ends in the corner.
        predicts = _cell_aurocs(probe, layers, np.ones_like(kept)) >= SURE_MARK_AUROC
        patches, _ = ndimage.label(predicts, around)
        marks |= np.isin(patches, np.setdiff1d(patches[marks], [0, *patches[~_CORNERS]]))
    return np.asarray(ndimage.binary_dilation(marks, around) & _CORNERS)


def _cell_aurocs(probe: Probe, layers: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """[CELLS, CELLS]: how well each cell predicts the label, in the images where it is `seen`."""
    share, cells = seen.mean(axis=0), np.full((CELLS, CELLS), 0.5)
    if (judged := share >= _OFTEN_SEEN).any():
        features = _filled(layers, seen)[:, :, judged]
        aurocs = probe.each(features, ALPHA / features[0].size).reshape(features.shape[1:])
        # Filled cells tie with each other, which draws the AUROC towards a half.
        cells[judged] += (aurocs.max(axis=0) - 0.5) / (1 - (1 - share[judged]) ** 2)
    return np.minimum(cells, 1)
