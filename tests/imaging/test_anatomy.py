import zlib

import numpy as np
import pandas as pd
import pytest
from checks.planted import film
from PIL import Image

from hilum.imaging.anatomy import DIRECTIONS, Anatomy, find_anatomy
from hilum.imaging.read import read_picture
from hilum.prepare.blanking import Blanking

DOWN, ACROSS = (np.indices((224, 224)) + 0.5) / 224 - 0.5


def frame_of(path, size=224):
    return read_picture(path, size).frames[0]


def hidden(frame, region):
    blanking = Blanking(anatomy=True)
    return 1 - blanking.kept(*region.shape, blanking.outline(frame))[region].mean()


def test_an_outline_is_the_intersection_of_its_half_planes():
    reach = np.random.default_rng(0).uniform(0.3, 0.5, len(DIRECTIONS))
    along = ACROSS[..., None] * DIRECTIONS.real + DOWN[..., None] * DIRECTIONS.imag
    assert (Anatomy("film", reach).kept(224, 224) == (along <= reach).all(axis=2)).all()


def test_stored_models_keep_their_outline():
    anatomy = find_anatomy(film(np.random.default_rng(0)))
    assert anatomy.kind == "film"
    assert anatomy.reach[::6] == pytest.approx([0.42, 0.424, 0.42, 0.3575], abs=0.001)


def test_the_fan_stays_and_lettering_beside_it_goes():
    fan = (np.abs(ACROSS) < 0.45 * (DOWN + 0.6)) & (np.hypot(ACROSS, DOWN + 0.6) < 1)
    echo = np.random.default_rng(0).uniform(0.5, 1.5, fan.shape) * 60 * (0.9 - DOWN)
    frame = (fan * echo).astype(np.uint8)
    lettered = frame.copy()
    lettered[50:58, 8:36] = 255
    assert (Blanking(anatomy=True).apply(lettered[None]) == frame).all()


@pytest.mark.parametrize("side", [16, 224])
def test_an_image_without_anatomy_stays_whole(side):
    random = np.random.default_rng(0)
    clouds = [Image.fromarray(random.integers(60, 160, (9, 9), np.uint8)) for _ in range(30)]
    frames = [np.asarray(each.resize((side, side))) for each in clouds]
    frames = np.array(frames + [np.full((side, side), grey, np.uint8) for grey in (0, 128, 255)])
    assert (Blanking(anatomy=True, marks=(0, 1)).apply(frames) == frames).all()


@pytest.mark.parametrize("size", [112, 224])
def test_lung_is_kept_on_films_that_were_not_trained_on(data, size):
    masks = {path.stem: path for path in (data / "cohen/lung_masks").iterdir()}
    plain, white_out = [], []
    for row in pd.read_csv(data / "cohen/metadata.csv", dtype=str).itertuples():
        mask = masks.get(row.filename.rpartition(".")[0])
        if mask and zlib.crc32(row.patientid.encode()) % 5 == 0:
            frame = frame_of(data / "cohen/images" / row.filename, size)
            if (lungs := frame_of(mask, size) > 127).any():
                plain.append(hidden(frame, lungs))
                dense = lungs & (np.arange(size) < size // 2)
                filled = np.where(dense, np.quantile(frame, 0.8), frame).astype(np.uint8)
                white_out.append(hidden(filled, lungs))
    assert len(plain) > 50
    assert np.mean(plain) < 0.002
    assert np.mean(white_out) < 0.01


def test_lung_is_kept_on_ct_also_when_cropped_to_it(data):
    folder = data / "ct-lung-masks"
    for row in pd.read_csv(folder / "cases.csv")[::6].itertuples():
        frame, lungs = frame_of(folder / row.image), frame_of(folder / row.mask) > 127
        assert hidden(frame, lungs) < 0.002
        box = Image.fromarray(lungs).getbbox()
        frame, lungs = (
            np.asarray(Image.fromarray(x).crop(box).resize((224, 224))) for x in (frame, lungs)
        )
        assert hidden(frame, lungs) < 0.03
