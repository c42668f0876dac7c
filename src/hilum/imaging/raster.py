"""Everyday picture formats and their animations, through Pillow."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from hilum.imaging.formats import is_tiff
from hilum.imaging.levels import eight_bits, luma
from hilum.imaging.limits import check_frames, check_size
from hilum.imaging.picture import OVERSAMPLING, Picture, picture_of, resized
from hilum.imaging.png import as_grey_png
from hilum.imaging.sampling import Sampling, evenly
from hilum.imaging.stacks import Stack
from hilum.imaging.tiff import DeepTiff, deep_tiff

# Named one by one, since Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_EXIF_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_GIF_FRAME_MARK = b"\x00\x21\xf9\x04"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_2000_DEPTH = 42
"""Where the first channel's bits less one stand, after the start (ISO 15444-1, A.5.1)."""


def read_raster(file: BinaryIO, size: int | None, sampling: Sampling) -> Picture:
    if is_tiff(file.read(4)):
        with deep_tiff(file) as tiff:
            if tiff:
                return _read_deep_tiff(tiff, size, sampling)
    file.seek(0)
    image = Image.open(file, formats=_FORMATS)
    check_size(*image.size)
    format = "JPEG" if image.format == "MPO" else str(image.format)
    if format == "JPEG":
        return _read_jpeg(image, size)
    if format == "GIF":
        check_frames(_contents(file).count(_GIF_FRAME_MARK))
    count = getattr(image, "n_frames", 1)
    check_size(*image.size, count, image.width * image.height * count)
    if count > 1:
        pages = _full_size_pages(image, count) if format == "TIFF" else list(range(count))
        return Stack(len(pages), format).as_clip(partial(_sampled, image, pages), size, sampling)
    if (colour := _deep_colour(image, file)) is not None:
        grey = luma(colour) if colour.shape[-1] >= 3 else eight_bits(colour[..., 0])
        return picture_of([_upright(Image.fromarray(grey), _orientation(image))], size, format)
    if format == "PNG" and (grey_png := as_grey_png(_contents(file))):
        return picture_of([_read_grey_png(grey_png)], size, format)
    return picture_of([_upright_grey(image)], size, format)


def _read_jpeg(image: Image.Image, size: int | None) -> Picture:
    if size is None or min(image.size) < 2 * OVERSAMPLING * size:
        return picture_of([_upright_grey(image)], size, "JPEG")
    width, height = image.size[::-1] if _orientation(image) in _SIDEWAYS else image.size
    drafted = image.draft("L", (OVERSAMPLING * size, OVERSAMPLING * size))
    small = resized(_grey(image), (size, size), drafted[1][2:] if drafted else None)
    return Picture(np.array(_upright(small, _orientation(image)))[None], width, height, "JPEG")


def _read_deep_tiff(tiff: DeepTiff, size: int | None, sampling: Sampling) -> Picture:
    def turned(greys: Iterable[np.ndarray]) -> Iterator[Image.Image]:
        return (_upright(Image.fromarray(grey), tiff.orientation) for grey in greys)

    if sampling.slab_mm and (slices := tiff.in_lung_window(sampling.slices)):
        return Stack(tiff.count, "TIFF", "ct").as_volume(turned(slices), size, sampling)
    return Stack(tiff.count, "TIFF").as_clip(lambda n: turned(tiff.greys(n)), size, sampling)


def _sampled(image: Image.Image, pages: list[int], frames: int) -> Iterator[Image.Image]:
    deep = []
    for index in evenly(len(pages), frames):
        image.seek(pages[index])
        if image.mode.startswith("I"):
            deep.append(np.array(image))
        else:
            yield _upright_grey(image)
    for grey in eight_bits(np.stack(deep)) if deep else ():  # One scale for all frames.
        yield _upright(Image.fromarray(grey), _orientation(image))
    image.seek(pages[-1])
    image.load()  # A clip that was cut short fails only at its last frame.


def _full_size_pages(image: Image.Image, count: int) -> list[int]:
    """A TIFF's further pages may be thumbnails of its first."""
    sizes = []
    for page in range(count):
        image.seek(page)
        check_size(*image.size)
        sizes.append(image.size)
    largest = max(sizes)
    return [page for page, size in enumerate(sizes) if size == largest]


def _upright_grey(image: Image.Image) -> Image.Image:
    grey = _grey(image)  # First, since loading a TIFF turns it and clears its orientation.
    return _upright(grey, _orientation(image))


def _grey(image: Image.Image) -> Image.Image:
    image.load()
    if image.mode == "L":
        return image
    if not image.mode.startswith(("I", "F")):
        return image.convert("L")
    return Image.fromarray(eight_bits(np.asarray(image)))


def _read_grey_png(data: bytes) -> Image.Image:
    """Through libpng, which unfilters faster than Pillow. `data` has its pixels last."""
    import imagecodecs

    # A PNG's own `getexif` would decode the pixels, to look behind them.
    exif = Image.Image.getexif(Image.open(io.BytesIO(data), formats=["PNG"]))
    grey = Image.fromarray(eight_bits(imagecodecs.png_decode(data)))
    return _upright(grey, exif.get(ExifTags.Base.Orientation, 1))


def _deep_colour(image: ImageFile.ImageFile, file: BinaryIO) -> np.ndarray | None:
    """The samples of more than 8 bits. Pillow keeps their high byte, which loses a 12-bit film."""
    if image.mode not in ("RGB", "RGBA", "LA") or image.format not in ("PNG", "JPEG2000", "PPM"):
        return None
    tile = image.tile[0]
    if image.format == "PNG" and ";16" in str(tile.args):
        from imagecodecs import png_decode

        return png_decode(_contents(file))
    if image.format == "JPEG2000":
        from imagecodecs import jpeg2k_decode

        data = _contents(file)
        bits = 1 + data[data.index(_JPEG_2000_START) + _JPEG_2000_DEPTH] % 128
        return jpeg2k_decode(data) if bits > 8 else None
    if tile.codec_name == "ppm" and tile.args == ("RGB", 2**16 - 1):
        samples = np.frombuffer(_contents(file), ">u2", 3 * image.width * image.height, tile.offset)
        return samples.reshape(image.height, image.width, 3)
    return None


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _upright(grey: Image.Image, orientation: int) -> Image.Image:
    return (
        grey.transpose(_EXIF_TRANSPOSES[orientation]) if orientation in _EXIF_TRANSPOSES else grey
    )


def _contents(file: BinaryIO) -> bytes:
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return data
