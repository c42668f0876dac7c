import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from hilum.imaging.read import read_picture

DEPTHS = {
    "8 in 16": lambda v: v,
    "times 257": lambda v: v * 257,
    "shifted": lambda v: v << 8,
    "12 shifted": lambda v: v * 16,
    "12 scaled": lambda v: np.rint(v * (4095 / 255)).astype(np.uint16),
    "10 shifted": lambda v: v * 4,
}


def pixels(source, size=None):
    return read_picture(source, size).frames[0]


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


@pytest.fixture
def large(film):
    return np.array(Image.fromarray(film).resize((1203, 1001), Image.Resampling.BICUBIC))


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("dimming", [1, 3])
def test_deep_copies_give_the_same_pixels(film, saved, depth, dimming):
    film = film // dimming
    deep = DEPTHS[depth](film.astype(np.uint16))
    colour = np.dstack([deep] * 3)
    for copy in (
        saved(deep),
        saved(deep, "TIFF", compression="tiff_lzw"),
        bytes(imagecodecs.png_encode(colour)),
        bytes(imagecodecs.tiff_encode(colour, photometric="rgb")),
    ):
        np.testing.assert_array_equal(pixels(copy), film)


@pytest.mark.parametrize(
    ("mode", "format"),
    [(mode, "PNG") for mode in ("RGB", "RGBA", "LA", "P")]
    + [("RGB", "WEBP"), ("L", "TIFF"), ("CMYK", "TIFF"), ("F", "TIFF"), ("L", "BMP"), ("P", "GIF")],
)
def test_modes_and_formats_give_the_same_pixels(film, saved, mode, format):
    copy = saved(Image.fromarray(film).convert(mode), format, lossless=True)
    np.testing.assert_array_equal(pixels(copy, 32), pixels(saved(film), 32))
    assert read_picture(copy).format == format


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(film, saved, orientation, format, tmp_path):
    plain = Image.fromarray(pixels(saved(film, format)))
    plain.getexif()[ExifTags.Base.Orientation] = orientation
    path = tmp_path / "film"
    path.write_bytes(saved(film, format, exif=exif(orientation)))
    np.testing.assert_array_equal(pixels(path), ImageOps.exif_transpose(plain))


def test_a_white_label_changes_only_its_own_pixels(film, saved):
    for dim, white in ((film // 2, 255), (film.astype(np.uint16) * 16, 65535)):
        marked = dim.copy()
        marked[0] = white
        np.testing.assert_array_equal(pixels(saved(marked))[1:], pixels(saved(dim))[1:])


def test_values_on_no_usual_scale_are_stretched(film, saved):
    for odd in (film.astype(np.uint16) + 32768, film.astype(np.float32) * 3.5 - 40):
        np.testing.assert_array_equal(pixels(saved(odd, "TIFF")), film)


def test_a_deep_tiff_may_count_from_white(film):
    inverted = (255 - film).astype(np.uint16) * 257
    tiff = bytes(imagecodecs.tiff_encode(inverted, photometric="miniswhite"))
    np.testing.assert_array_equal(pixels(tiff), film)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("coloured_channel", [None, 0, 1, 2])
def test_large_colour_pngs_match_pillow(large, saved, mode, coloured_channel):
    colour = np.array(Image.fromarray(large).convert(mode))
    if coloured_channel is not None:
        colour[-1, -1, coloured_channel] ^= 128
    png = saved(colour, compress_level=1, exif=exif(3))
    expected = np.asarray(Image.fromarray(colour).convert("L"))[::-1, ::-1]
    np.testing.assert_array_equal(pixels(png), expected)


@pytest.mark.parametrize(("size", "tolerance"), [(300, 0), (224, 1), (100, 1)])
def test_reduced_jpeg_decoding_stays_close_to_a_full_decode(large, saved, size, tolerance):
    jpeg = saved(large // 2 + 60, "JPEG", exif=exif(6))
    picture = read_picture(jpeg, size)
    copy = pixels(saved(pixels(jpeg), compress_level=0), size)
    assert (picture.width, picture.height) == (1001, 1203)
    assert np.abs(picture.frames[0].astype(int) - copy).max() <= 2 * tolerance
    assert np.abs(picture.frames[0].astype(int) - copy).mean() <= tolerance / 2


def test_the_whole_picture_is_kept(saved):
    wide = np.zeros((100, 1000), np.uint8)
    wide[:, -100:] = 255
    picture = read_picture(saved(wide), 20)
    assert picture.frames.shape == (1, 20, 20)
    assert picture.frames.mean() == pytest.approx(25.5, abs=1)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16), np.uint16(257)])
def test_large_grey_pngs_keep_their_pixels_and_orientation(large, saved, scale):
    png = saved(large * scale, compress_level=1, exif=exif(6))
    np.testing.assert_array_equal(pixels(png), np.rot90(large, -1))
