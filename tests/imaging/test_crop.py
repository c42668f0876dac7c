import numpy as np
import pytest
from checks.planted import film

from hilum.imaging.anatomy import DIRECTIONS, Anatomy
from hilum.imaging.crop import Box
from hilum.prepare.blanking import Blanking, crop_box


def centre_of(heat):
    places = (np.indices(heat.shape) + 0.5) / np.reshape(heat.shape, (2, 1, 1))
    return (places * heat).sum(axis=(1, 2)) / heat.sum()


def random_box(random):
    return Box(*random.uniform(0, 0.3, 2), *random.uniform(0.7, 1, 2))


@pytest.mark.parametrize("seed", range(10))
def test_an_outlines_box_is_the_smallest_that_holds_it(seed):
    corners = np.random.default_rng(seed).uniform(-0.45, 0.45, (12, 2)) @ [1, 1j]
    outline = Anatomy("film", (corners[:, None] * DIRECTIONS.conj()).real.max(axis=0))
    rows, columns = (np.flatnonzero(outline.kept(1000, 1000).any(axis)) / 1000 for axis in (1, 0))
    assert outline.box == pytest.approx((columns[0], rows[0], columns[-1], rows[-1]), abs=0.005)


def test_a_box_ends_at_the_edge_of_the_image():
    assert Anatomy("film", np.full(len(DIRECTIONS), 0.6)).box == Box()


@pytest.mark.parametrize("seed", range(10))
def test_a_spot_in_a_crop_is_mapped_back_to_where_it_was(seed):
    random, frame = np.random.default_rng(seed), np.zeros((200, 200), np.uint8)
    row, column = random.integers(70, 115, 2)
    frame[row : row + 14, column : column + 14] = 200
    box = random_box(random)
    cells = box.enlarged(frame).reshape(20, 10, 20, 10).mean(axis=(1, 3))
    assert centre_of(box.in_place(cells, 40)) == pytest.approx(centre_of(frame), abs=0.006)


@pytest.mark.parametrize(("cells", "side"), [(20, 40), (7, 14), (30, 8), (1, 2)])
def test_a_map_keeps_its_sum(cells, side):
    random = np.random.default_rng(cells)
    heat = random.normal(size=(cells, cells))
    assert random_box(random).in_place(heat, side).sum() == pytest.approx(heat.sum())


def test_the_chest_fills_a_cropped_film():
    frames, blanking = film(np.random.default_rng(0))[None], Blanking(anatomy=True)
    (whole,), (cropped,) = (blanking.apply(frames, crop=crop) > 0 for crop in (False, True))
    assert not whole.any(axis=1).all()
    assert cropped.any(axis=0)[2:-2].all() and cropped.any(axis=1)[2:-2].all()


def test_only_a_blanked_film_is_cropped():
    frames, reach = film(np.random.default_rng(0))[None], np.full(len(DIRECTIONS), 0.3)
    assert (Blanking().apply(frames, crop=True) == frames).all()
    assert (Box().enlarged(frames[0]) == frames[0]).all()
    assert crop_box(Anatomy("film", reach)) == pytest.approx((0.2, 0.2, 0.8, 0.8))
    assert crop_box(Anatomy("ct", reach)) == crop_box(Anatomy("ultrasound", reach)) == Box()
    assert crop_box(None) == Box()
