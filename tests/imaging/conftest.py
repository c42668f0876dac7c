"""Simulated films and CT volumes, and writers for the formats that carry them."""

import io

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate


@pytest.fixture
def film():
    """Every grey level, with no symmetry."""
    pixels = np.random.default_rng(0).integers(0, 256, (60, 80), dtype=np.uint8)
    pixels.flat[:256] = np.arange(256)
    return pixels


@pytest.fixture
def saved():
    def save(pixels, format="PNG", **options):
        image = Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
        file = io.BytesIO()
        image.save(file, format, **options)
        return file.getvalue()

    return save


@pytest.fixture
def dicom():
    def write(pixels, photometric="MONOCHROME2", bits=None, syntax=None, encode=None, **attributes):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.SOPClassUID = uid.CTImageStorage
        dataset.Modality = "DX"
        dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
        dataset.update(attributes)
        if encode:
            frames = pixels if "NumberOfFrames" in dataset else [pixels]
            dataset.PixelData = encapsulate([bytes(encode(frame)) for frame in frames])
            dataset["PixelData"].VR = "OB"
        if syntax == uid.RLELossless:
            dataset.compress(syntax, encoding_plugin="pydicom")
        elif syntax:
            dataset.file_meta.TransferSyntaxUID = syntax
        file = io.BytesIO()
        dataset.save_as(file, enforce_file_format=True)
        return file.getvalue()

    return write


@pytest.fixture
def video():
    av = pytest.importorskip("av")

    def write(frames, container="mp4", codec="mpeg4", rotation=0, **options):
        file = io.BytesIO()
        with av.open(file, "w", container) as output:
            stream = output.add_stream(codec, rate=25, options=options)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape
            if rotation:
                stream.set_display_rotation(rotation)
            for frame in frames:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
            output.mux(stream.encode())
        return file.getvalue()

    return write
