"""The label predicted from an image's borders, size, length, file format or contrast."""

import numpy as np

from hilum.checks.borders import border_shortcuts
from hilum.checks.exhibits import captioned
from hilum.checks.finding import AUROC, MOST_EXAMPLES, Finding, leak_severity
from hilum.checks.probe import Probe, Signal
from hilum.checks.survey import ImageSummaries
from hilum.cohort.cases import Cohort
from hilum.prepare.blanking import Blanking

_SOURCES = "The classes probably come from different sources or were exported differently."
_EXPORT = "Export every class in the same way, and check the model on another hospital's images."
_BLANKED = "Training blanks what lies outside each image's anatomy, unless --no-blank is given."
_NOT_BLANKED = (
    "Training does not fix this, so the score may be too high: the cause lies within the anatomy, "
    "or in images where none was found, and may be disease. If the average images show a mark, "
    "remove it from the files."
)


def check_images(
    cohort: Cohort, column: str, survey: ImageSummaries, seed: int
) -> tuple[list[Finding], Blanking | None]:
    probe = Probe(cohort.class_indices, cohort.groups, survey.present, seed)
    if not probe.possible:
        return [], None
    borders, facts = border_shortcuts(survey, probe), _side_facts(survey, probe)
    findings: list[Finding] = []
    for what, auroc, remedy in (
        ("image borders outside the anatomy", borders.outside, _BLANKED),
        ("unblanked image borders", borders.remaining, _NOT_BLANKED),
    ):
        if auroc:
            evidence = {} if findings else {"pictures": _class_averages(cohort, survey)}
            findings.append(_finding(column, what, auroc, f"{remedy} {_EXPORT}", "", evidence))
    if borders.blanking:
        # An image that stays whole among blanked ones is easy to tell from them.
        kinds = np.where(survey.anatomy == "", "none", survey.anatomy)
        facts.append(("kind of anatomy", probe.levels(kinds[probe.cases]), "anatomy found", kinds))
    for what, signal, unit, values in facts:
        if signal.predictive:
            detail = _typical(cohort, survey, signal, unit, values)
            findings.append(_finding(column, what, signal.auroc, _EXPORT, detail, {}))
    return findings, borders.blanking


def _side_facts(survey: ImageSummaries, probe: Probe) -> list[tuple[str, Signal, str, np.ndarray]]:
    """Each fact's name, how well it predicts the label, and a named value per case to show."""
    cases = probe.cases
    width, height = survey.widths[cases], survey.heights[cases]
    size = probe.curved(np.log(np.stack([width, height, width / height], axis=1)))
    formats = survey.formats + np.where(survey.modalities != "", " ", "") + survey.modalities
    greys = survey.contrast.astype(int)
    with_spread = np.concatenate([greys, greys[..., :3:-1] - greys[..., :3]], axis=2)[cases]
    # Disease changes the greys of the middle. A setting of the export changes the rim's too.
    zones = probe.curved(with_spread[:, 0]), probe.curved(with_spread[:, 1])
    contrast = min(zones, key=lambda zone: (zone.predictive, zone.auroc))
    facts = [
        ("size", size, "width and height", np.stack([survey.widths, survey.heights], axis=1)),
        ("file format", probe.levels(formats[cases]), "format", formats),
        ("contrast", contrast, "darkest and lightest grey", greys[:, 0, [0, -1]]),
    ]
    if np.ptp(survey.source_frames[cases]):
        frames = survey.source_frames[:, None]
        facts.append(("number of frames", probe.curved(np.log(frames[cases])), "number", frames))
    return facts


def _typical(
    cohort: Cohort, survey: ImageSummaries, signal: Signal, unit: str, values: np.ndarray
) -> str:
    def typical(cases: np.ndarray) -> str:
        own = values[cases & survey.present]
        if own.dtype == object:
            levels, counts = np.unique(own, return_counts=True)
            return f"{counts.max() / len(own):.0%} {levels[counts.argmax()]}"
        return "({})".format(", ".join(f"{median:.0f}" for median in np.median(own, axis=0)))

    inside = cohort.class_indices == signal.label
    name = cohort.classes[signal.label]
    return f" Typical {unit} of {name}: {typical(inside)}; of the rest: {typical(~inside)}."


def _class_averages(cohort: Cohort, survey: ImageSummaries) -> list[dict[str, str]]:
    averages = []
    for label, name in enumerate(cohort.classes):
        if (cases := survey.present & (cohort.class_indices == label)).any():
            average = survey.thumbnails[cases].mean(axis=0).astype(np.uint8)
            averages.append(captioned(average, f"Average image of {name}"))
    return averages[: 2 * MOST_EXAMPLES]


def _finding(
    column: str, what: str, auroc: float, remedy: str, detail: str, evidence: dict[str, list]
) -> Finding:
    told = f"The label can be told from the {what} of {column!r} alone (AUROC {auroc:.2f})."
    return Finding(
        kind="image-shortcut",
        severity=leak_severity(auroc),
        columns=[column],
        message=f"{told}{detail} {_SOURCES}",
        public_message=f"{told} {_SOURCES}",
        remedy=remedy,
        effect=auroc,
        measure=AUROC,
        evidence=evidence,
    )
