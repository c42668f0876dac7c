"""Copies of one picture that are stored in another order, depth or unit give its pixels."""

import io

import imagecodecs
import nibabel
import numpy as np
import pytest
import tifffile
from imaging.test_dicom import table

from hilum.errors import HilumError
from hilum.imaging.read import read_picture


def frames(source):
    return read_picture(source, None).frames


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **{"photometric": "minisblack"} | options)
    return file.getvalue()


def nifti(slices):
    return nibabel.Nifti1Image(slices.T, np.diag([-1, -1, -1, 1])).to_bytes()


@pytest.mark.parametrize("bits", [8, 10, 11, 12, 13, 15, 16])
@pytest.mark.parametrize("kind", ["ModalityLUTSequence", "VOILUTSequence"])
def test_a_table_has_the_depth_that_it_fills(film, dicom, kind, bits):
    entries = table(np.arange(4096) * 2**bits // 4096, 0, 16)
    file = dicom(film.astype("u2") * 16, bits=12, **{kind: entries})
    np.testing.assert_array_equal(frames(file)[0], film)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_patient_orientation_is_undone(film, dicom, turns, mirrored):
    def stored(pixels):
        return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns).copy()

    for sides in (["R", "L"], ["A", "P"]):
        compass = stored(np.array([["", "H", ""], [sides[0], "", sides[1]], ["", "F", ""]]))
        stated = [str(compass[1, 2]), str(compass[2, 1])]
        expected = film[:, ::-1] if mirrored and "A" in sides else film
        shown = frames(dicom(stored(film), PatientOrientation=stated))[0]
        np.testing.assert_array_equal(shown, expected)


@pytest.mark.parametrize("stated", ["", "L", ["L", "L"], ["L", "P"], ["LA", "FR"], ["X", "Y"]])
def test_an_orientation_that_says_nothing_changes_nothing(film, dicom, stated):
    np.testing.assert_array_equal(frames(dicom(film, PatientOrientation=stated))[0], film)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_layout_of_a_tiff(film, dtype, compression, order):
    scale = 1 if dtype == "u1" else 1 / 256 if "f" in dtype else 16
    deep = (film.astype(float) * scale).astype(dtype)
    colour, options = np.dstack([deep] * 3), {"byteorder": order, "compression": compression}
    for copy in (
        tiff(deep, **options),
        tiff(deep, tile=(16, 16), bigtiff=order == "<", **options),
        tiff(np.stack([deep] * 3), photometric="rgb", planarconfig="separate", **options),
        tiff(np.stack([colour] * 2), photometric="rgb", **options),
        tiff(np.rot90(deep), extratags=[(274, "H", 1, 6)], **options),
    ):
        np.testing.assert_array_equal(frames(copy)[-1], film)


def test_a_deep_tiff_that_is_cut_short_is_refused(film):
    whole = tiff(np.stack([film.astype("u2")] * 20), compression="zlib")
    for length in (len(whole) // 2, len(whole) - 50):
        with pytest.raises(HilumError, match="damaged"):
            frames(whole[:length])


def test_twelve_bits_in_sixteen_of_colour(film):
    colour = np.dstack([film.astype("u2") * 16] * 3)
    ppm = b"P6 80 60 65535\n" + colour.astype(">u2").tobytes()
    for copy in (imagecodecs.jpeg2k_encode(colour, level=0), ppm):
        np.testing.assert_array_equal(frames(bytes(copy))[0], film)


def test_one_scale_holds_for_a_whole_stack(film, dicom):
    expected = np.stack([film, film // 8, film * 0 + 7])
    deep = expected.astype("u2") * 16
    colour = np.stack([deep] * 3, axis=-1)
    for copy in (tiff(deep), dicom(deep), dicom(colour, "RGB"), tiff(colour, photometric="rgb")):
        np.testing.assert_array_equal(frames(copy), expected)


def test_slices_with_their_own_slopes_share_a_scale(film, dicom, tmp_path):
    for number, slope in enumerate((1, 8)):
        header = {"RescaleSlope": slope, "RescaleIntercept": 0, "InstanceNumber": number}
        file = dicom(film.astype("u2") * 16 // slope, Modality="MR", **header)
        (tmp_path / f"{number}.dcm").write_bytes(file)
    np.testing.assert_array_equal(frames(tmp_path), [film, film])


@pytest.fixture
def chest():
    """Two slices of air, fat, soft tissue, lung and bone, in Hounsfield units."""
    random = np.random.default_rng(0)
    tissues = random.choice(
        [-1000, -100, 40, -850, 500], (2, 40, 40), p=[0.4, 0.1, 0.25, 0.2, 0.05]
    )
    return (tissues + random.normal(0, 8, tissues.shape)).astype(int)


@pytest.mark.parametrize(("offset", "dtype"), [(1024, "i2"), (1024, "u2"), (32768, "u2")])
def test_a_ct_without_its_intercept_is_recognised(chest, dicom, offset, dtype):
    expected = frames(nifti(chest.astype("i2")))
    raw = (chest + offset).clip(0).astype(dtype)
    if dtype == "i2":
        raw[:, 0], expected[:, 0] = -2000, expected.min()  # padding
    for copy in (nifti(raw), dicom(raw, Modality="CT", WindowCenter=1064, WindowWidth=400)):
        np.testing.assert_array_equal(frames(copy), expected)


def test_another_volume_keeps_its_values_and_is_mentioned(film, dicom):
    for scale in (1, 16):
        volume = np.stack([film, film]).astype("i2") * scale
        for copy in (nifti(volume), dicom(volume, Modality="CT")):
            np.testing.assert_array_equal(frames(copy)[0], film)
            assert ("Hounsfield" in read_picture(copy).notice) == (scale > 1)


def test_a_real_ct_without_its_intercept(data):
    for path in (data / "formats/nifti").glob("*.nii*"):
        image = nibabel.load(path)
        if (values := image.get_fdata(dtype="f4")).min() < -500:
            raw = nibabel.Nifti1Image((values + 1024).clip(0), image.affine).to_bytes()
            np.testing.assert_array_equal(frames(raw), frames(path))
            return
    raise AssertionError("No CT was found.")
