"""Which slices of a volume are read, and what each frame says of them."""

import io

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from volumes import AXES, LUNG, TISSUE, chest, nifti, spot

from hilum.errors import HilumError
from hilum.imaging.hounsfield import lung_window
from hilum.imaging.levels import eight_bits, on_one_scale
from hilum.imaging.read import read_picture
from hilum.imaging.sampling import DEFAULT_SAMPLING, Sampling

LUNG_GREY, TISSUE_GREY = lung_window(np.array([LUNG, TISSUE])).astype(int)


def read(volume, step_mm=2.5, sampling=DEFAULT_SAMPLING):
    return read_picture(nifti(volume, steps_mm=(step_mm, 1, 1)).to_bytes(), None, sampling)


def covered(picture):
    return [index for each in picture.positions for index in range(each.first - 1, each.last)]


def test_slabs_cover_the_lungs_and_a_margin_once():
    picture = read(chest(200, slice(40, 140)))
    assert covered(picture) == list(range(32, 148))
    assert (len(picture.frames), picture.source_frames) == (32, 200)
    assert picture.frame_name(0) == "Slices 33 to 36 of 200, at z = -84 mm"


@pytest.mark.parametrize("lungs", [slice(0, 0), slice(0, 20)], ids=["none", "their bases"])
def test_a_volume_without_lungs_is_read_whole(lungs):
    assert covered(read(chest(100, lungs))) == list(range(100))


def test_gas_in_the_bowel_does_not_lengthen_the_lungs():
    volume = chest(200, slice(20, 110))
    volume[150:170, 24:34, 26:36] = -1000
    assert covered(read(volume))[-1] == 117


@pytest.mark.parametrize(("count", "step_mm"), [(64, 5), (150, 2), (200, 2.5), (500, 0.625)])
def test_a_lesion_of_1_cm_keeps_about_half_its_contrast_wherever_it_lies(count, step_mm):
    thickness = round(10 / step_mm)
    for start in np.random.default_rng(0).integers(count - thickness, size=8):
        volume = chest(count, side=32)
        volume[start : start + thickness, *spot(32)] = TISSUE
        picture = read(volume, step_mm)
        greys = picture.frames[:, *spot(32)].mean(axis=(1, 2))
        assert greys.max() - LUNG_GREY > 0.45 * (TISSUE_GREY - LUNG_GREY)
        first, last, _ = picture.positions[greys.argmax()]
        assert first <= start + thickness and last > start


def test_a_slab_is_the_mean_of_its_slices():
    volume = chest() + np.random.default_rng(0).integers(0, 90, (64, 64, 64), np.int16)
    means = lung_window(volume).reshape(32, 2, 64, 64).mean(axis=1)
    np.testing.assert_allclose(read(volume).frames, means, atol=0.5)


def test_the_first_sampling_takes_eight_slices_of_the_whole():
    volume = chest(80, slice(0, 50))
    picture = read(volume, sampling=Sampling())
    np.testing.assert_array_equal(picture.frames, lung_window(volume[5::10]))
    assert picture.frame_name(1) == "Slice 16 of 80, at z = -38 mm"


@pytest.mark.parametrize(
    ("order", "flips"), [((0, 1, 2), ()), ((0, 2, 1), (0,)), ((1, 0, 2), (1,)), ((2, 1, 0), (0, 2))]
)
def test_any_layout_gives_the_same_slabs_as_dicom_and_as_nifti(dicom, tmp_path, order, flips):
    upright = chest(72, slice(10, 50), side=32)
    upright[20:22, *spot(32)] = TISSUE
    expected = read(upright, 4)
    axes, steps = AXES[list(order)], np.array([4, 10, 10])[list(order)]
    axes[list(flips)] *= -1
    volume = np.flip(upright.transpose(order), flips)
    for depth, values in enumerate(volume):
        header = {
            "Modality": "CT",
            "RescaleIntercept": -1024,
            "PixelSpacing": steps[1:].tolist(),
            "ImageOrientationPatient": [*axes[2].tolist(), *axes[1].tolist()],
            "ImagePositionPatient": (axes[0] * depth * steps[0]).tolist(),
        }
        (tmp_path / str(depth)).write_bytes(dicom((values + 1024).astype(np.uint16), **header))
    for source in (tmp_path, nifti(volume, axes, steps_mm=steps).to_bytes()):
        picture = read_picture(source, None)
        np.testing.assert_array_equal(picture.frames, expected.frames)
        assert covered(picture) == list(range(5, 55))


@pytest.mark.parametrize("format", ["TIFF", "GIF"])
def test_a_ct_saved_as_a_clip_is_read_in_slabs_and_another_clip_in_frames(saved, format):
    def clip(frames):
        first, *others = map(Image.fromarray, frames)
        return read_picture(saved(first, format, save_all=True, append_images=others), None)

    noise = np.random.default_rng(0).integers(0, 90, (96, 64, 64), np.uint8)
    assert covered(clip(lung_window(chest(96, slice(12, 84)) + noise))) == list(range(7, 89))
    other = clip(noise)
    np.testing.assert_array_equal(other.frames, noise[1::3])
    assert other.frame_name(1) == "Frame 5 of 96"


def tiff(volume, **options):
    tifffile.imwrite(file := io.BytesIO(), volume, **options)
    return file.getvalue()


@pytest.mark.parametrize(("dtype", "offset"), [("i2", 0), ("f4", 0), ("u2", 1024), ("u2", 32768)])
def test_a_tiff_of_ct_values_gives_the_slabs_of_its_nifti_copy(dtype, offset):
    volume = chest(97, slice(12, 73))
    stack = tiff((volume.astype(int) + offset).astype(dtype))
    np.testing.assert_array_equal(read_picture(stack, None).frames, read(volume, 4).frames)
    assert read_picture(stack, None, Sampling()).modality is None


def test_a_stack_on_one_page_is_not_taken_for_its_first_slice():
    assert read_picture(tiff(lung_window(chest()), volumetric=True)).source_frames == 64
    for imagej in (True, False):
        with pytest.raises(HilumError, match="lists only one slice"):
            read_picture(tiff(lung_window(chest()), imagej=imagej, truncate=True))
        one_slice = tiff(lung_window(chest())[:1], imagej=imagej, truncate=True)
        assert read_picture(one_slice).source_frames == 1


@pytest.mark.parametrize("error_mm", [-1e-5, 1e-5])
def test_a_rounding_error_in_the_spacing_changes_no_slab(error_mm):
    volume = chest(80, slice(10, 70), side=32)
    assert read(volume, 4 + error_mm).positions == read(volume, 4).positions


@pytest.mark.parametrize("seed", range(20))
def test_slice_by_slice_a_volume_gets_the_scale_of_the_whole(seed):
    random = np.random.default_rng(seed)
    top = random.choice([1, 200, 300, 4000, 70000])
    values = random.uniform(random.choice([-0.3, 0, 0.95]) * top, top, (3, 5, 5))
    values = values.astype(random.choice(["f4", "i4", ">i4"]))
    values[1, 0, 0] = random.choice([values[0, 0, 0], 65535])
    slope = random.choice([1, 2, 0.5])
    shown = list(on_one_scale(values, lambda each: each * slope))
    np.testing.assert_array_equal(shown, eight_bits(values * slope))


def test_real_lungs_are_found_in_a_scan_that_goes_on_below_them(data):
    table = pd.read_csv(data / "ctmd/cases.csv").query("label == 'Normal'")
    greys = np.array([Image.open(data / "ctmd" / name).reduce(2) for name in table["image"]])
    longer = np.concatenate([greys, greys[:-9:-1].repeat(10, axis=0)])
    slices = covered(read((longer * (1500 / 256) - 1350).astype(np.int16), 2))
    # The lungs run from slice 12 to slice 135.
    assert slices[0] < 10 and 140 < slices[-1] < 150


def test_no_real_ultrasound_clip_is_taken_for_a_ct(data):
    pytest.importorskip("av")
    for path in sorted((data / "pocus/clips").iterdir())[:3]:
        assert all(each.first == each.last for each in read_picture(path, 32).positions)
