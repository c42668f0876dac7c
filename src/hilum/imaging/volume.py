"""Turn a volume to the one orientation, and sample its axial slices."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, permutations

import numpy as np

from hilum.imaging.sampling import evenly

# In DICOM's patient axes (left, back, head): slices run from head to foot, rows from front to
# back, and columns from the patient's right to left.
_UPRIGHT = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]])


def axial_slices(
    shape: Sequence[int],
    directions: np.ndarray,
    read: Callable[[Sequence[int]], Iterable[np.ndarray]],
    frames: int,
) -> np.ndarray:
    """At most `frames` upright slices of a volume stored as [slice, row, column].

    `directions[axis]` is where that axis points in the patient. `read` gives the stored slices at
    some rising indices, and is asked for all of them only if they are not axial.
    """
    order, backwards = _turn(directions)

    def turned(block: np.ndarray) -> np.ndarray:
        return np.flip(block.transpose(order), tuple(backwards))

    if shape[0] == 1:  # A lone slice stays in its own plane.
        return np.moveaxis(turned(np.stack(list(read([0])))), order.index(0), 0)
    long_axis = order[0]
    picks = evenly(shape[long_axis], frames)
    if 0 in backwards:
        picks = [shape[long_axis] - 1 - pick for pick in reversed(picks)]
    if long_axis == 0:
        return turned(_stacked(read(picks), len(picks)))
    cuts = (each.take(picks, long_axis - 1) for each in read(range(shape[0])))
    return turned(_stacked(cuts, shape[0]))


def axial_positions(
    directions: np.ndarray, coordinates: Sequence[np.ndarray]
) -> tuple[int, np.ndarray | None]:
    """How many axial slices there are, and their positions from head to foot, if those are known.

    `coordinates[axis]` says in mm how far along its direction each index of that axis lies.
    """
    order, backwards = _turn(directions)
    along = coordinates[order[0]]
    if not (np.isfinite(along).all() and along[-1] > along[0]):
        return len(along), None
    return len(along), along[::-1] if 0 in backwards else -along


def _stacked(slices: Iterable[np.ndarray], count: int) -> np.ndarray:
    """`np.stack` would hold the volume twice."""
    first = next(rest := iter(slices))
    return np.fromiter(chain([first], rest), np.dtype((first.dtype, first.shape)), count)


def _turn(directions: np.ndarray) -> tuple[tuple[int, ...], list[int]]:
    """The stored axis that becomes each upright one, and the upright axes that run backwards."""
    alignment = _UPRIGHT @ (directions / np.linalg.norm(directions, axis=1, keepdims=True)).T
    order = max(permutations(range(3)), key=lambda axes: np.abs(alignment[range(3), axes]).sum())
    return order, [upright for upright, axis in enumerate(order) if alignment[upright, axis] < 0]
