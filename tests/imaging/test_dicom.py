from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid

from hilum.errors import HilumError
from hilum.imaging.read import read_picture

SHIPPED = Path(pydicom.__file__).parent / "data" / "test_files"
LOSSLESS = {
    uid.ImplicitVRLittleEndian: None,
    uid.DeflatedExplicitVRLittleEndian: None,
    uid.RLELossless: None,
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=16),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=True),
}


def pixels(source):
    return read_picture(source, None).frames[0]


def table(entries, first, bits):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first, bits])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [item]


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("bits", "stored"), [(8, 8), (12, 12), (12, 16), (15, 15), (16, 16)])
@pytest.mark.parametrize("window_width", [None, 0, -1])
def test_a_film_gives_the_same_pixels(film, dicom, photometric, bits, stored, window_width):
    top = 2**bits - 1
    window = {}
    if window_width is not None:
        width = 2**bits + window_width
        window = {"WindowCenter": width / 2, "WindowWidth": width}
    for deep in (np.rint(film * (top / 255)), film.astype(int) << (bits - 8)):
        values = top - deep if photometric == "MONOCHROME1" else deep
        file = dicom(values.astype("u1" if bits == 8 else "u2"), photometric, stored, **window)
        np.testing.assert_array_equal(pixels(file), film)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.name)
def test_lossless_compression_keeps_frames_and_signs(film, dicom, syntax):
    clip = np.stack([film.astype(np.int16) * 4 - 900 + 10 * step for step in range(5)])
    codec = LOSSLESS[syntax]
    encode = codec and (lambda frame: codec(frame.view(np.uint16)))
    expected = read_picture(dicom(clip, Modality="CT"), None, 5).frames[[1, 3]]
    picture = read_picture(dicom(clip, syntax=syntax, encode=encode, Modality="CT"), None, 2)
    np.testing.assert_array_equal(picture.frames, expected)


def test_twelve_bit_jpeg(film, dicom):
    encode = partial(imagecodecs.jpeg8_encode, level=100, bitspersample=12)
    file = dicom(film.astype("u2") * 16 + 8, bits=12, syntax=uid.JPEGExtended12Bit, encode=encode)
    np.testing.assert_array_equal(pixels(file), film)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"WindowCenter": [200.5, 9], "WindowWidth": [201, 9]}, [0, 0, 128, 255]),
        (
            {"WindowCenter": 200, "WindowWidth": 400, "VOILUTFunction": "LINEAR_EXACT"},
            [0, 64, 128, 192],
        ),
        (
            {"WindowCenter": 200, "WindowWidth": 400, "VOILUTFunction": "SIGMOID"},
            [30, 68, 128, 187],
        ),
        (
            {"RescaleSlope": 2, "RescaleIntercept": -200, "WindowCenter": 0.5, "WindowWidth": 801},
            [64, 128, 192, 255],
        ),
        ({"VOILUTSequence": table(np.arange(101) * 32, 150, 12)}, [0, 0, 100, 200]),
        ({"ModalityLUTSequence": table(np.arange(301) // 2, 0, 16)}, [0, 50, 100, 150]),
        ({"PixelPaddingValue": 300}, [0, 100, 200, 0]),
        ({"PixelPaddingValue": 300, "PixelPaddingRangeLimit": 200}, [0, 100, 0, 0]),
        ({"PresentationLUTShape": "INVERSE"}, [255, 230, 205, 180]),
        ({"WindowCenter": 9000, "WindowWidth": 100}, [0, 25, 50, 75]),
    ],
)
def test_display_attributes(dicom, attributes, expected):
    file = dicom(np.array([[0, 100, 200, 300]], np.uint16), **attributes)
    assert pixels(file).tolist() == [expected]


def test_a_ct_slice_is_in_the_lung_window_with_padding_as_air(dicom):
    stored = np.array([[24, 424, 1174, 4000]], np.uint16)
    header = {"RescaleIntercept": -1024, "WindowCenter": 40, "WindowWidth": 400}
    file = dicom(stored, Modality="CT", PixelPaddingValue=4000, **header)
    assert pixels(file).tolist() == [[59, 128, 255, 59]]


def test_colour_gives_its_grey(film, dicom):
    neutral = np.full_like(film, 128)
    ramp = (np.arange(256, dtype="<u2")[::-1] * 257).tobytes()
    palette = {}
    for colour in ("Red", "Green", "Blue"):
        palette[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        palette[f"{colour}PaletteColorLookupTableData"] = ramp
    for file in (
        dicom(np.dstack([film] * 3), "RGB"),
        dicom(np.dstack([film, neutral, neutral]), "YBR_FULL"),
        dicom(255 - film, "PALETTE COLOR", **palette),
    ):
        np.testing.assert_array_equal(pixels(file), film)


@pytest.mark.parametrize(
    ("code", "modality"), [("CR", "xray"), ("CT", "ct"), ("US", "ultrasound"), ("OT", None)]
)
def test_modality_comes_from_the_header(film, dicom, code, modality):
    assert read_picture(dicom(film, Modality=code)).modality == modality


def test_a_file_without_preamble_or_meta_header(film, dicom):
    file = dicom(film, syntax=uid.ImplicitVRLittleEndian)
    meta_end = 144 + int.from_bytes(file[140:144], "little")
    for bare in (file[132:], file[meta_end:]):
        np.testing.assert_array_equal(pixels(bare), film)


@pytest.mark.filterwarnings("ignore")
def test_every_image_that_pydicom_ships_is_read():
    damaged = {"MR_truncated.dcm", "badVR.dcm", "JPEG2000-embedded-sequence-delimiter.dcm"}
    read = 0
    for path in SHIPPED.glob("*.dcm"):
        header = pydicom.dcmread(path, force=True)
        if "Rows" in header and path.name not in damaged:
            assert pixels(path).shape == (header.Rows, header.Columns)
            read += 1
        else:
            with pytest.raises(HilumError, match=path.name):
                read_picture(path)
    assert read > 50


@pytest.mark.parametrize(
    ("reference", "copies", "tolerance"),
    [
        ("MR_small.dcm", "MR_small_*.dcm", 0),
        ("SC_rgb_rle.dcm", "SC_rgb_rle_*.dcm", 0),
        ("SC_rgb_rle.dcm", "SC_rgb_dcmtk_*.dcm", 4),
        ("SC_rgb_rle.dcm", "SC_ybr_full_422_uncompressed.dcm", 2),
        ("SC_rgb_jpeg_dcmd.dcm", "SC_rgb_jpeg.dcm", 1),
        ("SC_rgb_jpeg_dcmd.dcm", "SC_jpeg_no_color_transform.dcm", 1),
        ("SC_rgb_small_odd.dcm", "SC_rgb_small_odd_big_endian.dcm", 0),
    ],
)
def test_shipped_copies_of_one_picture_agree(reference, copies, tolerance):
    expected = pixels(SHIPPED / reference).astype(int)
    differences = [np.abs(pixels(path) - expected).mean() for path in SHIPPED.glob(copies)]
    assert max(differences) <= tolerance


def test_real_films_show_the_spine_brighter_than_the_lungs(data):
    films = [read_picture(path, 16).frames[0] for path in (data / "formats/xray").iterdir()]
    assert films
    for film in films:
        assert film[5:9, 7:9].mean() > film[5:9, 3:6].mean() + 30
