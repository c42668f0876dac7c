"""The members of `auto` that score an image patch by patch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hilum.imaging.sampling import evenly
from hilum.methods.auto.detector import fit_detector
from hilum.methods.auto.experts import MIN_SPREAD, ExpertData
from hilum.methods.auto.local_head import Detector, LocalHead, Patches
from hilum.methods.auto.patch_data import score_basis
from hilum.methods.auto.predictor import Expert, Member
from hilum.methods.auto.sources import ImageSource, PatchSource
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Run
from hilum.privacy import MIN_PATIENTS, count_patients

FEWEST_PATIENTS = 4 * MIN_PATIENTS
FRAMES_FOR_DETECTOR = 2
"""Per case, on average."""
CASES_FOR_SCALE = 512


def patch_members(
    image: ImageSource, inputs: Inputs, data: ExpertData, run: Run
) -> Iterator[tuple[Member, np.ndarray]]:
    """Each with the out-of-fold evidence of the cases in `data`, which are those with the image."""
    if not image.encoder.grid or count_patients(data.groups) < FEWEST_PATIENTS:
        return
    from hilum.methods.auto.local_fitting import fit_local_head

    encoded = inputs.encoded(image.column, image.encoder)
    cases = [image.encoder.patches_in(rows) for rows in encoded if rows is not None]
    yield _member(image, cases, data, *fit_local_head(cases, data, run))
    if np.mean([len(steps) for _, steps in cases]) >= FRAMES_FOR_DETECTOR:
        yield _member(image, cases, data, *fit_detector(cases, data, run.seed))


def _member(
    image: ImageSource,
    cases: Sequence[Patches],
    data: ExpertData,
    head: LocalHead | Detector,
    held_out: np.ndarray,
    weights: np.ndarray | float = 1,
) -> tuple[Member, np.ndarray]:
    """The kept head learned from more cases, so its scores are better and spread further.

    Scaled as those out of fold, they would be overconfident, and on their own underconfident.
    """
    basis = (weights * score_basis(data.task).T).T
    own = head(cases[at] for at in evenly(len(cases), CASES_FOR_SCALE)) @ basis
    held_out = held_out @ basis
    linear = Linear(weights=basis, offset=-own.mean(axis=0))
    expert = Expert(head=linear, shares=None, spread=math.sqrt(_spread(own) * _spread(held_out)))
    source = PatchSource(column=image.column, encoder=image.encoder, head=head)
    return Member(source=source, experts=[expert]), held_out / _spread(held_out)


def _spread(scores: np.ndarray) -> float:
    return max(float(np.sqrt(scores.var(axis=0).mean())), MIN_SPREAD)
