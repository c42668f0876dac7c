import numpy as np
from checks.planted import film
from scipy.spatial.distance import pdist, squareform

from hilum.checks import moved_copies, neighbours
from hilum.checks.neighbours import Neighbours
from hilum.checks.texture import miniature
from hilum.features import spill
from hilum.features.rows import Rows


def test_pairs_that_were_kept_on_disk_are_those_of_brute_force(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 1000)
    monkeypatch.setattr(neighbours, "_PAIRS_PER_RUN", 100)
    random = np.random.default_rng(0)
    vectors = random.normal(size=(200, 30))[random.permutation(600) % 200]
    vectors += random.normal(0, 0.02, vectors.shape)
    apart = squareform(pdist(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))

    near = Neighbours(Rows.of(vectors), 0.2)
    ranges = near.starting_in(0, 250), near.starting_in(250, 600)
    pairs, distances = map(np.concatenate, zip(*ranges, strict=True))

    np.testing.assert_array_equal(pairs, np.argwhere(np.triu(apart < 0.2, 1)))
    np.testing.assert_allclose(distances, apart[*pairs.T], atol=1e-4)


def test_copies_are_found_across_the_ranges_of_pictures(monkeypatch):
    monkeypatch.setattr(moved_copies, "_PICTURES_PER_VOTE", 3)
    random = np.random.default_rng(0)
    pictures = np.array([miniature(film(random)) for _ in range(10)])
    found = moved_copies.moved_copies(np.concatenate([pictures, pictures[:, :, ::-1]]))
    assert sorted(found.tolist()) == [[picture, picture + 10] for picture in range(10)]
