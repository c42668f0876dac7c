"""Everyday picture formats and their animations, through Pillow."""

import io
from collections.abc import Iterator
from typing import BinaryIO, Literal

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from hilum.imaging.levels import eight_bits, luma
from hilum.imaging.limits import MAX_FRAMES, check_frames, check_size
from hilum.imaging.picture import OVERSAMPLING, Picture, evenly, picture_of, resized
from hilum.imaging.png import as_grey_png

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
_WHITE_IS_ZERO = 0


def read_raster(file: BinaryIO, size: int | None, frames: int) -> Picture:
    image = Image.open(file, formats=_FORMATS)
    check_size(*image.size)
    format = "JPEG" if image.format == "MPO" else str(image.format)
    if format == "JPEG":
        return _read_jpeg(image, size)
    if format == "GIF":
        check_frames(_contents(file).count(_GIF_FRAME_MARK))
    if format == "TIFF":
        check_frames(_tiff_pages(file))
    count = getattr(image, "n_frames", 1)
    check_size(*image.size, count, image.width * image.height * count)
    if count > 1:
        return picture_of(_sampled(image, count, frames), size, format)
    if _is_deep_colour(image):
        return picture_of([_read_deep_colour(image, _contents(file))], size, format)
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


def _sampled(image: Image.Image, count: int, frames: int) -> Iterator[Image.Image]:
    pages = _full_size_pages(image, count) if image.format == "TIFF" else range(count)
    for index in evenly(len(pages), frames):
        image.seek(pages[index])
        yield _upright_grey(image)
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


def _tiff_pages(file: BinaryIO) -> int:
    """Counted no further than the limit. Pillow's own count parses every page, however many."""
    position = file.tell()
    file.seek(0)
    order: Literal["little", "big"] = "little" if file.read(2) == b"II" else "big"

    def number(length: int) -> int:
        return int.from_bytes(file.read(length), order)

    is_big_tiff = number(2) == 43
    offset_length, count_length, entry_length = (8, 8, 20) if is_big_tiff else (4, 2, 12)
    file.seek(offset_length)
    pages: set[int] = set()
    while len(pages) <= MAX_FRAMES and (page := number(offset_length)) and page not in pages:
        pages.add(page)
        file.seek(page)
        file.seek(number(count_length) * entry_length, io.SEEK_CUR)
    file.seek(position)
    return len(pages)


def _upright_grey(image: Image.Image) -> Image.Image:
    grey = _grey(image)  # First, since loading a TIFF turns it and clears its orientation.
    return _upright(grey, _orientation(image))


def _grey(image: Image.Image) -> Image.Image:
    image.load()
    if image.mode == "L":
        return image
    if not image.mode.startswith(("I", "F")):
        return image.convert("L")
    grey = Image.fromarray(eight_bits(np.asarray(image)))
    # Pillow inverts such a TIFF itself only up to 8 bits.
    photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    return ImageOps.invert(grey) if photometric == _WHITE_IS_ZERO else grey


def _read_grey_png(data: bytes) -> Image.Image:
    """Through libpng, which unfilters faster than Pillow. `data` has its pixels last."""
    import imagecodecs

    # A PNG's own `getexif` would decode the pixels, to look behind them.
    exif = Image.Image.getexif(Image.open(io.BytesIO(data), formats=["PNG"]))
    grey = Image.fromarray(eight_bits(imagecodecs.png_decode(data)))
    return _upright(grey, exif.get(ExifTags.Base.Orientation, 1))


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Pillow keeps only the high byte of these, which loses a 12-bit film."""
    is_colour = image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA")
    return is_colour and ";16" in str(image.tile[0].args)


def _read_deep_colour(image: Image.Image, data: bytes) -> Image.Image:
    import imagecodecs

    decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
    pixels = decode(data)
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.PlanarConfiguration) == 2:
        pixels = np.moveaxis(pixels, 0, -1)
    grey = luma(pixels) if pixels.shape[-1] >= 3 else eight_bits(pixels[..., 0])
    return _upright(Image.fromarray(grey), _orientation(image))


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
