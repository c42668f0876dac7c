import numpy as np
import pandas as pd
import pytest
from checks.planted import audit, film, raised, with_frames
from PIL import Image

from hilum.checks.alignment import UNMOVED, agreement, aligned, moved
from hilum.checks.duplicates import picture_ids
from hilum.checks.fingerprint import fingerprint
from hilum.checks.texture import PIXELS, miniature, sampled
from hilum.imaging.read import read_picture

CHANGES = {
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "quarter turn": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "turned": lambda image: image.rotate(-18),
    "cropped": lambda image: image.crop((30, 10, 215, 190)),
    "all at once": lambda image: (
        image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        .rotate(9)
        .crop((12, 20, 212, 215))
        .point(lambda grey: 0.8 * grey)
    ),
}


def changed(frame, change):
    return np.asarray(CHANGES[change](Image.fromarray(frame)).resize(frame.shape))


def ids_of(frames):
    return picture_ids(*(np.array(list(map(each, frames))) for each in (fingerprint, miniature)))


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_shares_its_originals_group(change):
    random = np.random.default_rng(0)
    frames = [film(random) for _ in range(30)]
    frames += [changed(frame, change) for frame in frames[:4]]
    result = audit(with_frames(np.arange(34) % 2, frames))
    assert result.groups.tolist() == [*range(30), *range(4)]
    assert [finding.kind for finding in raised(result)] == ["duplicate-images"]


def test_twenty_copies_of_each_picture_are_one_set():
    random = np.random.default_rng(1)
    originals = [Image.fromarray(film(random)) for _ in range(5)]
    frames = [np.asarray(one.rotate(2 * turn - 20)) for one in originals for turn in range(20)]
    assert ids_of(frames).tolist() == np.repeat(range(5), 20).tolist()


def test_shifted_drawings_of_one_template_are_no_copies():
    random = np.random.default_rng(2)
    template = film(random)
    shifts = [(6 * down, 6 * across) for down in range(-3, 4) for across in range(-3, 4)]
    assert len(set(ids_of([np.roll(template, shift, (0, 1)) for shift in shifts]))) == 49


def test_alignment_finds_a_known_move():
    other = miniature(film(np.random.default_rng(3)))[None].astype(np.float32)
    move = np.array([[0.93 + 0.05j, 0.02, 1 - 1j]], np.complex64)
    one = sampled(other, moved(move, PIXELS))
    found = aligned(one, other, UNMOVED[None])
    assert np.abs(moved(found - move, PIXELS)).max() < 0.3
    assert agreement(one, other, found) > 0.99 > 0.5 > agreement(one, other, UNMOVED[None])


@pytest.mark.parametrize("name", ["nih", "covid-ct", "pocus"])
def test_real_copies_are_found_and_other_patients_are_not(data, name):
    table = pd.read_csv(data / name / "cases.csv").drop_duplicates("patient_id")[:40]
    frames = [read_picture(data / name / path).frames[0] for path in table["image"]]
    copies = [changed(frame, list(CHANGES)[at % 5]) for at, frame in enumerate(frames)]
    of_frames, of_copies = np.split(ids_of(frames + copies), 2)
    assert len(set(of_frames)) == 40
    assert (of_frames == of_copies).mean() >= 0.9
