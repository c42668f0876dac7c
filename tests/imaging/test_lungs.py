import csv

import numpy as np
import pytest
from PIL import Image, ImageDraw

from hilum.imaging.lungs import crop_to_lungs, lung_box
from hilum.imaging.read import read_picture

RIGHT, LEFT = (60, 60, 135, 150), (165, 60, 240, 150)


def chest(*lungs):
    image = Image.new("L", (300, 220), 59)
    draw = ImageDraw.Draw(image)
    draw.ellipse((30, 30, 270, 185), 230)
    draw.rectangle((40, 200, 260, 215), outline=255, width=4)  # the hollow table
    for lung in lungs:
        draw.ellipse(lung, 80)
    return np.asarray(image)


@pytest.mark.parametrize("aerated", [(RIGHT, LEFT), (RIGHT,), (LEFT,)])
def test_the_box_holds_both_lungs_even_if_one_has_no_air(aerated):
    np.testing.assert_allclose(lung_box(chest(*aerated)), (60, 60, 157, 240), atol=6)


def test_the_crop_keeps_the_shape_and_enlarges_the_lungs():
    frame = chest(RIGHT, LEFT)
    cropped = crop_to_lungs(frame)
    assert cropped.shape == frame.shape
    assert (cropped == 80).mean() > 3 * (frame == 80).mean()


def test_no_lungs_give_the_whole_slice(film):
    for frame in (chest(), np.zeros((9, 5), np.uint8), np.full((1, 1), 255, np.uint8), film):
        assert lung_box(frame) == (0, 0, *frame.shape)
        np.testing.assert_array_equal(crop_to_lungs(frame), frame)


def test_overlap_with_real_masks(data):
    folder = data / "ct-lung-masks"
    overlaps = []
    for row in csv.DictReader((folder / "cases.csv").read_text().splitlines()):
        top, left, bottom, right = lung_box(read_picture(folder / row["image"]).frames[0])
        rows, columns = np.nonzero(read_picture(folder / row["mask"]).frames[0] > 127)
        found, truth = np.zeros((2, 224, 224), bool)
        found[top:bottom, left:right] = True
        truth[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = True
        overlaps.append((found & truth).sum() / (found | truth).sum())
    assert np.median(overlaps) >= 0.8


def test_real_x_rays_are_left_whole(data):
    rows = list(csv.DictReader((data / "nih/cases.csv").read_text().splitlines()))[:100]
    boxes = [lung_box(read_picture(data / "nih" / row["image"]).frames[0]) for row in rows]
    assert boxes.count((0, 0, 224, 224)) >= 98
