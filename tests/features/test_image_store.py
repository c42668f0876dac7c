import shutil
import sqlite3
from dataclasses import replace

import numpy as np
import pytest
from support import film
from volumes import chest, nifti

from hilum.cache.store import Cache
from hilum.encoders.pretrained import image_encoder
from hilum.features.image_store import ImageStore
from hilum.features.pixels import packed, unpacked
from hilum.imaging.read import read_picture
from hilum.imaging.sampling import Sampling
from hilum.prepare.blanking import Blanking


@pytest.fixture
def encoder(tiny_encoder):
    return image_encoder(tiny_encoder)


@pytest.fixture
def picture(tmp_path):
    film(np.random.default_rng(0)).save(tmp_path / "a.png")
    return tmp_path / "a.png"


def embed(sources, encoder, **blanking):
    return ImageStore().embeddings(sources, encoder, Blanking(**blanking))


def test_the_cache_is_keyed_by_content(picture, encoder, encoded):
    copy = shutil.copy(picture, picture.with_name("b.png"))
    first, second, absent = embed([picture, copy, None], encoder)
    np.testing.assert_array_equal(embed([copy], encoder)[0], first)
    assert (sum(encoded), absent) == (1, None)

    film(np.random.default_rng(1)).save(copy)
    assert not np.allclose(embed([copy], encoder)[0], second)
    assert not np.allclose(embed([picture], encoder, margin=0.2)[0], first)


def test_uploads_and_altered_pixels_stay_out_of_the_cache(picture, encoder, encoded):
    embed([picture.read_bytes(), read_picture(picture)], encoder)
    embed([picture], encoder)
    assert sum(encoded) == 3


def test_a_damaged_entry_or_cache_is_made_again(picture, encoder, encoded):
    clean = embed([picture], encoder)[0]
    with sqlite3.connect(Cache().path) as database:
        database.execute("UPDATE entries SET value = zeroblob(length(value))")
    np.testing.assert_array_equal(embed([picture], encoder)[0], clean)
    Cache().path.write_bytes(b"no database" * 1000)
    np.testing.assert_array_equal(embed([picture], encoder)[0], clean)
    assert sum(encoded) == 3
    assert Cache().path.stat().st_mode & 0o077 == 0


def test_the_oldest_entries_go_at_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    monkeypatch.setenv("HILUM_CACHE_GB", "0.001")
    cache = Cache()
    for key in range(100):
        cache.put(bytes([key]), bytes(50_000))
    assert (cache.get(bytes([0])), cache.get(bytes([99]))) == (None, bytes(50_000))
    assert cache.path.stat().st_size < 1.2e6


def test_each_copy_of_a_broken_file_has_its_cause(picture, encoder, encoded):
    broken = [picture.with_name(name) for name in ("b.png", "c.png")]
    for path in broken:
        path.write_bytes(b"no picture")
    image_store = ImageStore()
    *absent, present = image_store.embeddings([*broken, picture], encoder, Blanking())
    assert (absent, present.shape) == ([None, None], (1, encoder.width))
    assert all(path.name in image_store.failure(path) for path in broken)


def test_a_volume_is_cached_by_its_sampling_and_a_still_for_all(picture, encoder, encoded):
    nifti(chest(12)).to_filename(volume := picture.with_name("a.nii"))
    for frames in (2, 3, 1, 2, 3, 1):
        store = ImageStore(keep_pixels=True, sampling=Sampling(frames=frames))
        rows = store.embeddings([volume, picture], encoder, Blanking())
        assert [len(rows[0]), len(store.picture(volume).frames)] == [frames, frames]
    assert sum(encoded) == 2 + 3 + 1 + 1


def test_packed_pixels_lose_nothing():
    noise = np.random.default_rng(0).integers(-1000, 200, (40, 16, 16), np.int16)
    picture = read_picture(nifti(noise).to_bytes(), 16)
    again = unpacked(packed(picture), 16)
    np.testing.assert_array_equal(again.frames, picture.frames, strict=True)
    assert replace(again, frames=None) == replace(picture, frames=None)


def test_pixels_that_only_the_encoder_reads_are_not_cached(picture, tiny_encoder, encoded):
    store = ImageStore(keep_pixels=True)
    store.embeddings([picture], image_encoder(tiny_encoder, 64), Blanking())
    with sqlite3.connect(Cache().path) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone() == (1,)
