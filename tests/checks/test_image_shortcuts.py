import numpy as np
import pytest
from checks.planted import audit, cohort_of, film, objects, picture, raised, with_frames
from PIL import Image

from hilum.imaging.picture import Picture
from hilum.prepare.blanking import Blanking

LABELS = np.arange(60) % 2


@pytest.fixture(scope="module")
def films():
    random = np.random.default_rng(0)
    return np.array([film(random) for _ in LABELS])


def told(result, words):
    return any(words in finding.message for finding in raised(result))


@pytest.mark.parametrize(
    ("top", "left", "height", "width"), [(0, 0, 10, 10), (8, 200, 12, 3), (194, 2, 28, 28)]
)
def test_a_corner_mark_changes_nothing_that_is_kept(films, top, left, height, width):
    marked = films.copy()
    marked[LABELS == 1, top : top + height, left : left + width] = 255
    result = audit(with_frames(LABELS, marked))
    (finding,) = raised(result)
    assert (finding.kind, finding.severity) == ("image-shortcut", "error")
    blanking = result.blanking["image"]
    assert (blanking.apply(marked) == blanking.apply(films)).all()
    assert (blanking.apply(films) == films)[films < 100].all()  # The lungs.


def test_a_mark_that_moves_between_corners_is_blanked(films):
    marked = films.copy()
    for turn, case in enumerate(np.flatnonzero(LABELS)):
        np.rot90(marked[case], turn)[4:28, 4:28] = 255
    assert audit(with_frames(LABELS, marked)).blanking["image"].apply(marked).max() < 255


def test_a_corner_mark_goes_from_tightly_framed_films_too(films):
    tight = [Image.fromarray(frame).resize((224, 224), box=(30, 30, 194, 160)) for frame in films]
    marked = np.where(np.arange(60)[:, None, None] < 24, np.array(tight), films)
    marked[LABELS == 1, 196:220, 4:28] = 255
    assert Blanking(anatomy=True).apply(marked).max() == 255
    assert audit(with_frames(LABELS, marked)).blanking["image"].apply(marked).max() < 255


def test_a_mark_on_images_without_anatomy_is_reported_and_kept():
    marked = np.random.default_rng(0).integers(60, 160, (60, 224, 224), np.uint8)
    marked[LABELS == 1, 4:28, 4:28] = 255
    result = audit(with_frames(LABELS, marked))
    assert told(result, "unblanked image borders")
    assert not result.blanking


def test_anatomy_that_is_often_missed_in_one_class_is_reported():
    random, labels = np.random.default_rng(0), np.arange(160) % 2
    frames = np.array([film(random) for _ in labels])
    frames[1:90:2] = random.integers(60, 160, (45, 224, 224), np.uint8)
    frames[1::2, :20, :20] = 255
    assert told(audit(with_frames(labels, frames)), "kind of anatomy")


def test_a_lesion_in_the_chest_is_no_shortcut(films):
    ill = films.copy()
    ill[LABELS == 1, 60:150, 50:110] = 230
    result = audit(with_frames(LABELS, ill))
    assert not raised(result)
    assert not result.blanking


@pytest.mark.parametrize("fault", ["size", "file format"])
def test_size_and_format_are_reported_without_blanking(films, fault):
    faults = {"size": ({}, {"side": 512}), "file format": ({}, {"format": "JPEG"})}[fault]
    pictures = (picture(frame, **faults[label]) for frame, label in zip(films, LABELS, strict=True))
    result = audit(cohort_of(LABELS, images={"image": objects(pictures)}))
    (finding,) = raised(result)
    assert fault in finding.message
    assert not result.blanking


def test_contrast_is_reported(films):
    faded = np.where(LABELS[:, None, None], films // 2 + 60, films)
    assert any("contrast" in found.message for found in raised(audit(with_frames(LABELS, faded))))


@pytest.mark.parametrize("seed", range(3))
def test_many_frames_of_few_patients_prove_nothing(films, seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(12), 8)
    frames = films[groups] + random.integers(0, 20, (len(groups), 224, 224), np.uint8)
    labels = random.permutation(np.arange(12) % 2)[groups]
    sites = objects(f"site {group % 3}" for group in groups)
    assert not raised(audit(with_frames(labels, frames, groups=groups, sites=sites), seed))


def test_missing_and_broken_images_are_absent(films):
    sources = objects([None, b"no picture", *map(picture, films[2:])])
    survey = audit(cohort_of(LABELS, images={"image": sources})).survey["image"]
    assert survey.present.tolist() == [False, False] + [True] * 58


def clips(frames, lengths=(3, 3)):
    pictures = (
        Picture(each, 224, 224, "GIF", source_frames=lengths[label])
        for each, label in zip(frames, LABELS, strict=True)
    )
    return cohort_of(LABELS, images={"image": objects(pictures)})


def test_a_mark_that_the_middle_frame_lacks_is_blanked(films):
    frames = films[:, None].repeat(3, axis=1)
    assert not raised(audit(clips(frames)))
    frames[LABELS == 1, 0, :12, :12] = 255
    assert audit(clips(frames)).blanking["image"].apply(frames[:, 0]).max() < 255


def test_the_number_of_frames_is_reported(films):
    (finding,) = raised(audit(clips(films[:, None], lengths=(60, 300))))
    assert "number of frames" in finding.message
