import gzip
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import imagecodecs
import nibabel
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from hilum.errors import HilumError
from hilum.imaging import limits
from hilum.imaging.read import content_digest, read_picture


@pytest.fixture
def files(film, saved, dicom, video):
    clip = [np.roll(film, step) for step in range(12)]
    volume = nibabel.Nifti1Image(np.stack(clip).astype(np.int16) - 900, np.eye(4)).to_bytes()
    lossless = partial(imagecodecs.jpeg8_encode, lossless=True)
    return {
        **{format: saved(film, format) for format in ("PNG", "JPEG", "WEBP", "BMP")},
        "TIFF": saved(film, "TIFF", compression="tiff_lzw"),
        "GIF": saved(film, "GIF", save_all=True, append_images=list(map(Image.fromarray, clip))),
        "DICOM": dicom(film),
        "RLE": dicom(film, syntax=uid.RLELossless),
        "baseline": dicom(film, syntax=uid.JPEGBaseline8Bit, encode=imagecodecs.jpeg8_encode),
        "lossless": dicom(film, syntax=uid.JPEGLosslessSV1, encode=lossless),
        "JPEG-LS": dicom(film, syntax=uid.JPEGLSLossless, encode=imagecodecs.jpegls_encode),
        "JPEG 2000": dicom(film, syntax=uid.JPEG2000, encode=imagecodecs.jpeg2k_encode),
        "NIfTI": volume,
        "gzip": gzip.compress(volume),
        **{container: video(clip, container) for container in ("mp4", "avi", "matroska")},
    }


def test_content_decides_and_uploads_match_files_in_any_thread(files, tmp_path):
    paths = [tmp_path / f"{name}.jpg" for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)
        assert content_digest(path) == content_digest(content)
    with ThreadPoolExecutor(4) as pool:
        for picture, content in zip(pool.map(read_picture, paths), files.values(), strict=True):
            assert picture.frames.dtype == np.uint8
            np.testing.assert_array_equal(picture.frames, read_picture(content).frames)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9])
def test_a_cut_file_is_refused_by_name(files, tmp_path, kept):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content[: int(len(content) * kept)])
        with pytest.raises(HilumError, match=f"Cannot read .*{name}: "):
            read_picture(tmp_path / name)


def test_damage_gives_a_picture_or_one_message_and_no_noise(files, capfd):
    random = np.random.default_rng(0)
    refused = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for content in files.values():
            for reach in [600, len(content)] * 10:
                damaged = np.frombuffer(content, np.uint8).copy()
                damaged[random.integers(0, reach, 4)] = random.integers(0, 256, 4)
                try:
                    assert read_picture(damaged.tobytes(), 16).frames.shape[1:] == (16, 16)
                except HilumError:
                    refused += 1
    assert refused > 20
    assert not caught
    assert capfd.readouterr() == ("", "")


def test_missing_and_foreign_inputs(tmp_path):
    for function in (read_picture, content_digest):
        with pytest.raises(HilumError, match=r"gone\.png: there is no such file"):
            function(tmp_path / "gone.png")
    with pytest.raises(HilumError, match="no DICOM image"):
        read_picture(tmp_path)
    with pytest.raises(HilumError, match="uploaded image: it is not an image"):
        read_picture(b"<html>Not found</html>")


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(film, saved, dicom, side):
    png = saved(film)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    for file in (png, dicom(film, Rows=side, Columns=side)):
        with pytest.raises(HilumError, match="limit of 100,000,000"):
            read_picture(file)


def test_too_many_frames_are_refused(files, film, saved, dicom, monkeypatch):
    tiff = saved(film, "TIFF", save_all=True, append_images=[Image.fromarray(film)] * 11)
    monkeypatch.setattr(limits, "MAX_FRAMES", 10)
    clips = [files[name] for name in ("GIF", "NIfTI", "mp4", "avi", "matroska")]
    for clip in (*clips, tiff, dicom(film, NumberOfFrames=11)):
        with pytest.raises(HilumError, match="more frames than the limit"):
            read_picture(clip)


def test_too_many_unpacked_bytes_are_refused(film, dicom, monkeypatch):
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    monkeypatch.setattr("hilum.imaging.dicom.header.MAX_DEFLATED_DICOM_BYTES", 1000)
    deflated = dicom(film, syntax=uid.DeflatedExplicitVRLittleEndian)
    for file in (gzip.compress(header.binaryblock), deflated):
        with pytest.raises(HilumError, match="unpacks to more"):
            read_picture(file)
