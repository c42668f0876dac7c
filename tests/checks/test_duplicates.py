import numpy as np
import pytest
from checks.planted import audit, cohort_of, film, kinds, objects, raised, recompressed, with_frames

from hilum.checks.duplicates import NO_PICTURE, matches, picture_ids
from hilum.checks.fingerprint import LENGTH, fingerprint
from hilum.checks.neighbours import components
from hilum.features.image_store import SIZE, ImageStore
from hilum.imaging.read import Picture
from hilum.model.private import TrainingPatients
from hilum.workflows.adapt.target import with_patients


def fingerprints(frames):
    return np.array([fingerprint(frame) for frame in frames])


@pytest.mark.parametrize("seed", range(3))
def test_patients_who_share_a_picture_share_a_group(seed):
    random = np.random.default_rng(seed)
    labels, frames = np.arange(70) % 2, [film(random) for _ in range(70)]
    clean = audit(with_frames(labels, frames))
    assert not raised(clean)
    assert len(set(clean.groups)) == 70

    frames[10], frames[20] = recompressed(frames[0], 120, 50), frames[0]
    planted = audit(with_frames(labels, frames))
    (finding,) = raised(planted)
    assert (finding.kind, finding.severity) == ("duplicate-images", "warning")
    assert finding.evidence["rows"] == [2, 12, 22]
    assert "<5" in finding.public_message
    assert len(set(planted.groups[[0, 10, 20]])) == 1
    assert len(set(planted.groups)) == 68


def test_one_picture_under_two_labels_is_an_error_even_for_one_patient():
    random = np.random.default_rng(0)
    frames = [film(random) for _ in range(20)]
    frames[1] = frames[0]
    groups = np.maximum(np.arange(20) - 1, 0)
    (finding,) = raised(audit(with_frames(np.arange(20) % 2, frames, groups=groups)))
    assert (finding.kind, finding.severity) == ("duplicate-images", "error")
    assert not kinds(audit(with_frames(groups % 2, frames, groups=groups)))


def clips(random, count):
    """No two frames of a clip are alike."""
    return [np.array([film(random) for _ in range(12)]) for _ in range(count)]


def with_clips(clips):
    pictures = (Picture(each, SIZE, SIZE, "GIF", source_frames=len(each)) for each in clips)
    return cohort_of(np.arange(len(clips)) % 2, images={"image": objects(pictures)})


def test_a_trimmed_or_reversed_clip_is_a_copy():
    own = clips(np.random.default_rng(0), 30)
    assert len(set(audit(with_clips(own)).groups)) == 30

    own[10], own[20] = own[0][2:], own[2][::-1]
    planted = audit(with_clips(own))
    (finding,) = raised(planted)
    assert finding.evidence["pairs"] == [[2, 12], [4, 22]]
    assert len(set(planted.groups)) == 28


def test_a_trimmed_clip_of_a_training_or_adapting_patient_is_recognised():
    own = clips(np.random.default_rng(1), 30)
    first, second = with_clips(own[:10]), with_clips(own[10:20])
    trained = TrainingPatients.of(first, ImageStore(), audit(first).survey)
    new = audit(with_clips([own[3][:-2], own[13][2:], *own[20:]])).survey
    assert np.flatnonzero(trained.share_a_picture(12, new)).tolist() == [0]
    adapted = with_patients(trained, second, ImageStore())
    assert np.flatnonzero(adapted.share_a_picture(12, new)).tolist() == [0, 1]


def test_blank_pictures_join_nobody():
    blanks = [np.full((224, 224), grey, np.uint8) for grey in (0, 0, 128, 128, 255)]
    assert (picture_ids(fingerprints(blanks)) == NO_PICTURE).all()


@pytest.mark.parametrize("noise", [2, 10, 30])
def test_noise_on_one_template_is_no_copy(noise):
    random = np.random.default_rng(noise)
    template = film(random)
    frames = (template + random.normal(0, noise, (40, 224, 224))).clip(0, 255).astype(np.uint8)
    assert len(set(picture_ids(fingerprints(frames)))) == 40


def test_matches_are_those_of_comparing_all_pairs():
    random = np.random.default_rng(0)
    stored = random.normal(size=(1500, LENGTH))
    new = np.concatenate([stored[::30], stored[:1], random.normal(size=(200, LENGTH))])
    new += random.normal(0, 0.15, new.shape)
    stored, new = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (stored, new))
    expected = np.argwhere(stored @ new.T > 0.9)
    assert len(expected) == 51
    assert matches(stored.astype("f2"), new.astype("f2")).tolist() == expected.tolist()
    assert matches(stored, new[:0]).shape == (0, 2)


def test_components_follow_a_chain_in_any_order():
    chain = np.random.default_rng(0).permutation(np.arange(1, 50))
    pairs = np.stack([chain[:-1], chain[1:]], axis=1)
    assert components(51, pairs).tolist() == [0, *[1] * 49, 2]
