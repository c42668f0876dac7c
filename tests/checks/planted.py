"""Small simulated cohorts, to plant faults in."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from hilum.checks.run import audit_cohort
from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Column, Role, Schema
from hilum.features.image_store import SIZE, ImageStore
from hilum.imaging.read import Picture
from hilum.prepare.preparation import Rules
from hilum.tasks.classes import Classes, as_labels

FILLER = ("Seen today.", "Former smoker.", "No fever.", "Takes tablets.", "Lives alone.")


def objects(values):
    values = list(values)
    return np.fromiter(values, object, len(values))


def cohort_of(labels, classes=("other", "COVID-19"), label="diagnosis", **changes):
    """One patient per case, and no inputs until `changes` gives some."""
    count = len(labels)
    columns = Column(name="id", role=Role.PATIENT), Column(name="site", role=Role.SITE)
    cohort = Cohort(
        schema=Schema(columns=columns, task=Classes(label=label, classes=classes)),
        rows=np.arange(count),
        lines=np.arange(count) + 2,
        patients=objects(f"P{case:04}" for case in range(count)),
        groups=np.arange(count),
        sites=objects([""] * count),
        times=np.full(count, np.nan),
        labels=as_labels(np.asarray(labels)),
        errors=objects([""] * count),
    )
    return replace(cohort, **changes)


def notes_with(sentences, random):
    """Each sentence in a note of random filler."""
    return objects(" ".join([*random.choice(FILLER, 2), said]).strip() for said in sentences)


def film(random):
    """Two dark lungs, the same in every film, under tissue that is the film's own."""
    down, across = np.indices((SIZE, SIZE)) / SIZE
    lungs = ((np.abs(across - 0.5) - 0.2) / 0.15) ** 2 + ((down - 0.5) / 0.3) ** 2 < 1
    tissue = Image.fromarray(random.normal(0, 9, (28, 28)).astype("f4")).resize((SIZE, SIZE))
    return (random.uniform(150, 170) - 90 * lungs + np.asarray(tissue)).astype(np.uint8)


def picture(frame, side=SIZE, format="PNG"):
    return Picture(frame[None], side, side, format)


def recompressed(frame, side, quality):
    saved = io.BytesIO()
    Image.fromarray(frame).resize((side, side)).save(saved, "JPEG", quality=quality)
    return np.asarray(Image.open(saved).resize((SIZE, SIZE)))


def with_frames(labels, frames, **changes):
    return cohort_of(labels, images={"image": objects(map(picture, frames))}, **changes)


def audit(cohort, seed=0, **rules):
    return audit_cohort(cohort, ImageStore(), Rules(**rules), seed)


def raised(result):
    """The findings above a note."""
    return [finding for finding in result.findings if finding.severity != "note"]


def kinds(result):
    return {finding.kind for finding in raised(result)}
