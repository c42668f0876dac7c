import numpy as np
import pytest
from support import film

from hilum.imaging.corruptions import BLUR, CORRUPTIONS, NOISE
from hilum.imaging.picture import Picture


def picture_of(*frames):
    return Picture(np.stack(frames).astype(np.uint8), 100, 100, "png")


@pytest.mark.parametrize("corruption", CORRUPTIONS, ids=lambda each: each.name)
def test_each_of_five_steps_changes_every_frame_more(corruption):
    random = np.random.default_rng(0)
    films = np.stack([film(random, size=(224, 224)) for _ in range(2)])
    clean = picture_of(*random.normal(films, 2))
    steps = [corruption(clean, strength, random).frames for strength in corruption.strengths]
    changes = np.abs(np.array(steps, float) - clean.frames).mean(axis=(2, 3))
    assert changes.shape == (5, 2)
    assert (np.diff(changes, axis=0, prepend=0) > 0).all()


def test_noise_has_its_deviation_and_does_not_wrap_round():
    grey_and_white = picture_of(np.full((200, 200), 128), np.full((200, 200), 255))
    grey, white = NOISE(grey_and_white, 20, np.random.default_rng(0)).frames
    assert (grey.mean(), grey.std()) == pytest.approx((128, 20), abs=0.3)
    assert white.min() > 128


@pytest.mark.parametrize("side", [224, 448])
def test_blur_spreads_an_edge_over_the_same_share_of_any_frame(side):
    edge = picture_of(np.tile(255 * (np.arange(side) >= side // 2), (side, 1)))
    slope = np.diff(BLUR(edge, 3, np.random.default_rng(0)).frames[0, 0].astype(float))
    deviation = np.sqrt(np.cov(np.arange(side - 1), aweights=slope, ddof=0))
    assert deviation * 224 / side == pytest.approx(3, rel=0.05)
