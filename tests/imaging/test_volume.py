from itertools import permutations, product

import nibabel
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from volumes import AXES, nifti

from hilum.errors import HilumError
from hilum.imaging.read import content_digest, read_picture

# Hounsfield units as [head to foot, front to back, right to left].
UPRIGHT = np.random.default_rng(0).integers(-1000, 150, (9, 6, 7)).astype(np.int16)
EXPECTED = ((UPRIGHT[[1, 3, 5, 7]].astype(int) + 1350) * 256 // 1500).astype(np.uint8)
LAYOUTS = list(product(permutations(range(3)), [(), (0,), (1,), (0, 2), (0, 1, 2)]))


def stored(order, flips):
    axes = AXES[list(order)]
    axes[list(flips)] *= -1
    return np.flip(UPRIGHT.transpose(order), flips), axes


def slices(source):
    return read_picture(source, None, 4).frames


@pytest.fixture
def series(dicom, tmp_path):
    def write(volume=UPRIGHT, axes=AXES, name="a", **attributes):
        numbers = np.random.default_rng(1).permutation(len(volume))
        for depth, number in enumerate(numbers):
            header = {
                "Modality": "CT",
                "SeriesInstanceUID": "1.2.3",
                "InstanceNumber": int(number),
                "RescaleIntercept": -1024,
                "ImageOrientationPatient": [*axes[2].tolist(), *axes[1].tolist()],
                "ImagePositionPatient": (axes[0] * depth * 2.5).tolist(),
            }
            file = dicom((volume[depth] + 1024).astype(np.uint16), **header | attributes)
            (tmp_path / f"{name}{number}").write_bytes(file)
        return tmp_path

    return write


@pytest.mark.parametrize(("order", "flips"), LAYOUTS)
def test_any_layout_gives_the_same_slices_as_dicom_and_as_nifti(series, order, flips):
    volume, axes = stored(order, flips)
    np.testing.assert_array_equal(slices(series(volume, axes)), EXPECTED)
    np.testing.assert_array_equal(slices(nifti(volume, axes).to_bytes()), EXPECTED)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_gzipped_and_scaled_nifti(tmp_path, kind):
    image = nifti((UPRIGHT + 1024).astype(np.uint16) * 2, AXES, kind)
    image.header.set_slope_inter(0.5, -1024)
    image.to_filename(tmp_path / "ct.nii.gz")
    np.testing.assert_array_equal(slices(tmp_path / "ct.nii.gz"), EXPECTED)
    assert read_picture(tmp_path / "ct.nii.gz").modality == "ct"


def test_several_nifti_volumes_are_refused():
    with pytest.raises(HilumError, match="several volumes"):
        read_picture(nifti(np.stack([UPRIGHT] * 2), AXES).to_bytes())


def test_an_enhanced_file_is_a_volume(dicom):
    def item(**attributes):
        dataset = Dataset()
        dataset.update(attributes)
        return dataset

    order = np.random.default_rng(2).permutation(len(UPRIGHT))
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelValueTransformationSequence=[item(RescaleIntercept=-1024, RescaleSlope=1)],
    )
    own = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, -int(z)])]) for z in order]
    file = dicom(
        (UPRIGHT[order] + 1024).astype(np.uint16),
        Modality="CT",
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=own,
    )
    np.testing.assert_array_equal(slices(file), EXPECTED)


def test_scouts_screenshots_copies_and_other_files_are_left_out(series):
    folder = series()
    scout = ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    series(UPRIGHT[:2, :3], name="scout", ImageType=scout, SeriesInstanceUID="1.9")
    capture = uid.SecondaryCaptureImageStorage
    series(UPRIGHT[:1], name="dose", SOPClassUID=capture, SeriesInstanceUID="1.8")
    (folder / "a1 copy").write_bytes((folder / "a1").read_bytes())
    (folder / "readme.txt").write_text("A simulated series")
    (folder / "._a1.dcm").write_bytes(b"\0\5\x16\7")
    np.testing.assert_array_equal(slices(folder), EXPECTED)


def test_two_series_are_listed(series):
    series(SeriesDescription="Lung")
    folder = series(name="b", SeriesInstanceUID="1.2.4", SeriesDescription="Soft")
    with pytest.raises(HilumError, match=r"2 series: 1\.2\.3.*'Lung', 9 images.*1\.2\.4.*'Soft'"):
        read_picture(folder)


def test_two_phases_in_one_series_are_refused(series):
    series()
    with pytest.raises(HilumError, match="same positions"):
        read_picture(series(name="b"))


@pytest.mark.parametrize("length", [200, 420, -20])
def test_a_cut_slice_is_named_even_if_it_would_not_be_sampled(series, length):
    path = series() / "a0"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(HilumError, match="a0 is damaged"):
        read_picture(path.parent, frames=1)


def test_a_folder_digest_follows_contents_and_not_names(series):
    folder = series()
    digest = content_digest(folder)
    renamed = (folder / "a0").rename(folder / "z")
    assert content_digest(folder) == digest
    renamed.write_bytes(renamed.read_bytes()[:-1] + b"\x7f")
    assert content_digest(folder) != digest


def test_a_real_series_matches_its_nifti_copy(data):
    folder = data / "formats/ct_series"
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda f: f.ImagePositionPatient[2])
    volume = np.stack([file.pixel_array.astype(np.int16) - 1024 for file in files])
    copy = nifti(volume, AXES * [[-1], [1], [1]]).to_bytes()
    np.testing.assert_array_equal(read_picture(folder).frames, read_picture(copy).frames)
